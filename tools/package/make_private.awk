# Makes one translation unit of joined sources. It follows read_c.awk, and reads them twice.
#
# Names with external linkage become static, or INGOT_SHARED if the file `shared_list` has them.
# A name that is private to one source, and that another file declares too, gets that source's
# name as a prefix. One that the headers of two folders declare gets each folder's name; if it is
# used in a third, the compiler says so.

BEGIN {
    while ((getline name <shared_list) > 0)
        is_shared[name] = 1
}

# ---- The first pass: who declares what -----------------------------------------------------------

function folder_of(path) {
    sub(/\/[^\/]*$/, "", path)
    return path
}

# A scope is a source, or the folder of a header.
function note(name, is_private,    is_header, scope) {
    is_header = file ~ /\.h$/
    scope = is_header ? folder_of(file) : file
    if ((name, scope) in is_noted || name ~ /^(_|ingot_|INGOT_)/)
        return
    is_noted[name, scope] = 1
    is_private_to[name, scope] = is_private
    scopes[name]++
    header_scopes[name] += is_header
}

function note_enumerators(text,    items, words, i) {
    sub(/.*[{]/, "", text)
    sub(/}.*/, "", text)
    for (i = split(text, items, ","); i > 0; i--)
        if (split_words(items[i], words) && items[i] ~ "^ *" NAME " *(=|$)")
            note(words[1], 1)
}

pass == 1 {
    if (declared)
        note(declared, !is_external)
    if (is_external && file ~ /\.c$/)
        is_defined[declared] = 1
    if (block == "enum")
        note_enumerators(code)
    if (match(code, "extern const " NAME))
        is_table_type[substr(code, RSTART + 13, RLENGTH - 13)] = 1
    next
}

# ---- The second pass: linkage and names ----------------------------------------------------------

function is_member(before, after) {
    return before ~ /([^.]\.|->)$/ || (block == "struct" && after ~ /^[[;,)]/ && before ~ /^ /)
}

function prefix_for(name,    scope) {
    if (is_private_to[name, file])
        scope = file
    else if (header_scopes[name] > 1 && is_private_to[name, folder_of(file)])
        scope = folder_of(file)
    else
        return ""
    gsub(/^[a-z]*\/|\.c$/, "", scope)
    gsub(/\//, "_", scope)
    return scope "_"
}

function with_prefixes(line,    result, done, start, name) {
    while (match(substr(code, done + 1), /[A-Za-z0-9_]+/)) {
        start = done + RSTART
        name = substr(code, start, RLENGTH)
        result = result substr(line, done + 1, RSTART - 1)
        done = start + RLENGTH - 1
        if (scopes[name] > 1 && !is_member(substr(code, 1, start - 1), substr(code, done + 1)))
            result = result prefix_for(name)
        result = result name
    }
    return result substr(line, done + 1)
}

# Makes static the declaration that starts at `column`. An array of unknown size stays extern, and
# so takes the linkage of its definition.
function static_from(line, column,    rest) {
    rest = substr(line, column)
    if (rest ~ /^extern .*\[\];/)
        return line
    sub(/^extern /, "", rest)
    return substr(line, 1, column - 1) "static " rest
}

# Macros declare external names if they are called ..._DECLARATION, and define them as constants
# of a type that is declared extern somewhere.
function macro_with_linkage(line,    words) {
    if (macro ~ /_DECLARATION$/ && match(line, /(^ +|\) )[a-z][^;]*;/)) {
        match(line, /(^ +|\) )[a-z]/)
        return static_from(line, RSTART + RLENGTH - 1)
    }
    if (match(line, "^ +const " NAME " [a-z_]*##") && split_words(line, words) &&
        words[2] in is_table_type)
        return static_from(line, index(line, "const"))
    return line
}

# A header declares an array of unknown size before any definition, so it can only be renamed.
function with_linkage(line) {
    if (file ~ /\.h$/ && line ~ /^extern .*\[\];/) {
        stays_external[declared] = 1
        print "#define " declared " ingot_private_" declared
    }
    if (declared in stays_external)
        return line
    if (macro)
        return macro_with_linkage(line)
    if (!is_external || (line ~ /^extern / && !(declared in is_defined)))
        return line
    return declared in is_shared ? "INGOT_SHARED " line : static_from(line, 1)
}

{ print with_linkage(with_prefixes($0)) }

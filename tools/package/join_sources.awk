# Prints the files whose names it reads, with the project's headers in place of their #include
# lines. A banner says which file the lines after it come from.

function banner(path) {
    print "\n/* ======== " path " ======== */"
}

# A file of kernels/vector is a part of each source that includes it, with names of that source's own.
function owner_of(path) {
    return path ~ /^kernels\/vector\// ? source : path
}

# `is_conditional` says that an #if may skip this copy of the file, so that it settles nothing.
function copy(path, is_conditional,    line, status, depth, part) {
    if (!is_conditional)
        is_copied[path] = 1
    depth = owner_of(path) ~ /\.h$/ ? -1 : 0 # a header's guard is no condition
    while ((status = getline line <path) > 0) {
        if (line ~ /^#include "/) {
            split(line, part, "\"")
            include(part[2], is_conditional || depth > 0)
            continue
        }
        depth += (line ~ /^#if/) - (line ~ /^#endif/)
        if (owner_of(path) != current)
            banner(current = owner_of(path))
        print line
        if (path ~ /\.c$/ && split(line, part, /[ (]/) > 1 && part[1] == "#define")
            own_macros = own_macros (part[2] ~ /^_/ ? "" : "#undef " part[2] "\n")
    }
    if (status < 0) {
        print "cannot read " path | "cat >&2"
        exit 1
    }
    close(path)
}

function include(path, is_conditional) {
    if (path in is_copied)
        return
    if (!match(path, /ingot(_convert)?\.h$/)) {
        copy(path, is_conditional)
        return
    }
    print "#include \"" substr(path, RSTART) "\"" # the public headers stay apart
    if (!is_conditional)
        is_copied[path] = 1
}

# A source's macros end with it, as they would if it were compiled alone.
{
    own_macros = ""
    include(source = $0, 0)
    printf "%s", own_macros
}

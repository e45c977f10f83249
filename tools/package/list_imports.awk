# Lists the functions that joined sources declare and use, but do not define. It follows read_c.awk.

is_external && file ~ /\.h$/ && !/^extern / && !(declared in is_listed) {
    is_listed[declared] = 1
    prototypes[++count] = declared
}

is_external && file ~ /\.c$/ { is_defined[declared] = 1 }

!is_external {
    for (i = split_words(code, words); i > 0; i--)
        is_used[words[i]] = 1
}

END {
    for (i = 1; i <= count; i++)
        if (prototypes[i] in is_used && !(prototypes[i] in is_defined))
            print prototypes[i]
}

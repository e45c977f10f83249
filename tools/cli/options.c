/* One table of options gives both the parser and the help. */
#include <stdio.h>
#include <string.h>

#include "tools/cli/picture_options.h"
#include "tools/convert/passes.h"

enum {
    FOR_TEXTS = FOR_EMBED | FOR_SEARCH,
    FOR_RUNNERS = FOR_RUN | FOR_BENCH | FOR_CHECK | FOR_TEXTS,
    FOR_ALL = FOR_CONVERT | FOR_INFO | FOR_RUNNERS,
    FOR_GRAPHS = FOR_ALL & ~FOR_TEXTS,
    FOR_READERS = FOR_RUNNERS & ~FOR_TEXTS,
};

#define PASS_WORD(name, flag, rule) ", " name
#define FIELD(name) offsetof(cli_options, name)
#define RECIPE(name) FIELD(convert.text.name)

static const option_row options[] = {
    {"-o", "MODEL.ingot", FOR_CONVERT, take_text, FIELD(output), "the file to write"},
    {"--emit-c", "PREFIX", FOR_CONVERT, take_text, FIELD(c_prefix),
     "write PREFIX.c, PREFIX.h and PREFIX_config.h"},
    {"--target", "NAME", FOR_GRAPHS, take_text, FIELD(convert.target),
     "plan the memory for firmware, such as cortex-m4"},
    {"-o", "OUT.npz", FOR_RUN, take_text, FIELD(output), "save the outputs; a .npy takes one"},
    {"-o", "OUT.npy", FOR_EMBED, take_text, FIELD(output), "save the vectors; or as OUT.jsonl"},
    {"--tokens", NULL, FOR_EMBED, take_switch, FIELD(tokens), "print each line's ids instead"},
    {"--query", NULL, FOR_EMBED, take_switch, FIELD(query), "the lines are queries"},
    {"--vectors", "SAVED.npy", FOR_SEARCH, take_text, FIELD(vectors),
     "reuse what `embed -o` saved"},
    {"--top", "K", FOR_SEARCH, take_count, FIELD(top), "print the K best lines; default 10"},
    {"--top", "K", FOR_RUN, take_count, FIELD(top), "print each row's K largest values"},
    {"--runs", "N", FOR_BENCH, take_count, FIELD(runs), "default: about two seconds' worth"},
    {"--profile", NULL, FOR_BENCH, take_switch, FIELD(profile), "time each node and operator"},
    {"--rtol", "X", FOR_CHECK, take_tolerance, FIELD(relative_tolerance),
     "relative tolerance; default 1e-3"},
    {"--atol", "X", FOR_CHECK, take_tolerance, FIELD(absolute_tolerance),
     "absolute tolerance; default 1e-7"},
    {"--json", NULL, FOR_INFO | FOR_RUN | FOR_BENCH | FOR_SEARCH, take_switch, FIELD(json),
     "print JSON"},
    {"--dot", NULL, FOR_INFO, take_switch, FIELD(dot), "draw the graph, for Graphviz"},
    {"--tensors", NULL, FOR_INFO, take_switch, FIELD(tensors), "list a source's inner tensors"},
    {"--labels", "FILE", FOR_GRAPHS, take_text, FIELD(labels), "the classes' names, one a line"},
    {"--resize", "N|WxH", FOR_GRAPHS, take_resize, 0, "a picture's shorter side, or both"},
    {"--crop", "N|WxH", FOR_GRAPHS, take_crop, 0, "then cut out its middle"},
    {"--filter", "bilinear|bicubic|nearest|lanczos", FOR_GRAPHS, take_filter, 0,
     "for resizing; default bilinear"},
    {"--colors", "rgb|bgr", FOR_GRAPHS, take_color_order, 0, "the channels' order; default rgb"},
    {"--scale", "X", FOR_GRAPHS, take_scale, 0, "multiply its samples of 0 to 255; default 1/255"},
    {"--mean", "A,B,C", FOR_GRAPHS, take_mean, 0, "then subtract this from each channel"},
    {"--std", "A,B,C", FOR_GRAPHS, take_deviation, 0, "and divide by this"},
    {"--sample-rate", "HZ", FOR_GRAPHS, take_count, FIELD(convert.preprocessing.sample_rate),
     "resample a sound to this rate"},
    {"--standardize", "yes|no", FOR_GRAPHS, take_choice, FIELD(convert.preprocessing.standardize),
     "give a sound the mean 0 and the variance 1"},
    {"--quantize", NULL, FOR_READERS, take_switch, FIELD(quantize),
     "numbers for a quantized input are real values"},
    {"--decimal", "point|comma", FOR_READERS, take_choice, FIELD(has_decimal_point),
     "a CSV file's decimal mark, where that is in doubt"},
    {"--threads", "N", FOR_RUNNERS, take_threads, 0, "a number, or auto; default 1"},
    {"--kernels", "SET", FOR_RUNNERS, take_text, FIELD(kernels), "one that --version lists"},
    {"--plugin", "OPS.so", FOR_RUNNERS | FOR_INFO, take_word, FIELD(plugins),
     "load custom operators"},
    {"--verify", NULL, FOR_RUNNERS | FOR_INFO, take_switch, FIELD(verify),
     "check the weights' checksum"},
    {"--dim", "NAME=N", FOR_GRAPHS, take_dimension, 0, "fix a symbolic size"},
    {"--outputs", "A,B", FOR_ALL, take_outputs, 0, "output these tensors of the source"},
    {"--state", "OUT=IN", FOR_GRAPHS, take_state, 0, "feed an output to an input of the next run"},
    {"--function", "NAME", FOR_ALL, take_text, FIELD(convert.function),
     "one of a Core ML model's functions"},
    {"--weights", "f16|int8", FOR_ALL, take_weights, 0, "round the weights, for a smaller file"},
    {"--prefer", "speed|size", FOR_ALL, take_preference, 0,
     "for speed a file may double; default speed"},
    {"--allow-custom", NULL, FOR_ALL, take_allow_custom, 0,
     "keep unknown operators as custom ones"},
    {"--skip-passes", "A,B", FOR_ALL, take_skipped, 0, "all" PASS_LIST(PASS_WORD)},
    {"--model-file", "NAME", FOR_ALL, take_text, RECIPE(model_file),
     "an embedder's weights, by their path in its folder"},
    {"--tokenizer", "FILE", FOR_ALL, take_text, RECIPE(tokenizer), "its tokenizer.json"},
    {"--pooling", "MODE", FOR_ALL, take_text, RECIPE(pooling),
     "cls, max, mean, mean_sqrt_len_tokens, weightedmean, lasttoken"},
    {"--prompt", "TEXT", FOR_ALL, take_text, RECIPE(prompt), "what is put before a text"},
    {"--query-prompt", "TEXT", FOR_ALL, take_text, RECIPE(query_prompt), "and before a query"},
    {"--max-tokens", "N|none", FOR_ALL, take_token_limit, RECIPE(max_tokens),
     "where a text is cut"},
    {"--dimensions", "N", FOR_ALL, take_count, RECIPE(dimensions),
     "keep a vector's first N numbers"},
    {"--normalize", "yes|no", FOR_ALL, take_choice, RECIPE(normalize), "scale vectors to length 1"},
    {"--special-tokens", "yes|no", FOR_ALL, take_choice, RECIPE(special_tokens),
     "add the tokenizer's, such as [CLS]"},
    {"--unknown-tokens", "keep|drop", FOR_ALL, take_choice, RECIPE(unknown_tokens),
     "for what the vocabulary lacks"},
    {"--max-memory", "MIB", FOR_ALL, take_limit, 0,
     "the arena's limit; default: the machine's memory"},
    {"--help", NULL, FOR_ALL, take_switch, FIELD(help), "print this"},
};

static const option_row *find_option(const cli_command *command, const char *word, size_t length)
{
    for (const option_row *option = options; option < options + COUNT_OF(options); option++)
        if (option->commands & command->flag && strlen(option->name) == length &&
            strncmp(option->name, word, length) == 0)
            return option;
    return NULL;
}

ingot_status parse_options(cli *program, const cli_command *command, int count, char **arguments)
{
    bool takes_options = true;

    for (int i = 0; i < count; i++) {
        const char *word =
            takes_options && strcmp(arguments[i], "-h") == 0 ? "--help" : arguments[i];
        size_t length = strcspn(word, "=");
        const char *value = word[length] ? word + length + 1 : NULL;
        const option_row *option = find_option(command, word, length);

        if (!takes_options || word[0] != '-' || !word[1])
            TRY(append_word(program, &program->options.words, word));
        else if (strcmp(word, "--") == 0)
            takes_options = false;
        else if (!option)
            return USAGE_ERROR(program, "%s has no option \"%s\"", command->name, word);
        else if (!option->value && value)
            return USAGE_ERROR(program, "%s takes no value", option->name);
        else if (option->value && !value && i + 1 == count)
            return USAGE_ERROR(program, "%s needs %s after it", option->name, option->value);
        else
            TRY(option->take(program, option, option->value && !value ? arguments[++i] : value));
    }
    return INGOT_OK;
}

void print_options(const cli_command *command)
{
    for (const option_row *option = options; option < options + COUNT_OF(options); option++)
        if (option->commands & command->flag)
            printf("  %s %-*s %s\n", option->name, (int)(26 - strlen(option->name)),
                   option->value ? option->value : "", option->help);
}

/*
 * The build's compiler of trees in Linux's layout, which runs on the build machine.
 *
 *     catalog-generator [-c SYMBOL] [-d DEPFILE] -o OUTPUT TREE...
 *
 * With -c the output is C source that defines SYMBOL. DEPFILE gets a make rule for the output.
 */
#include "import/linux_tree.h"
#include "import/path.h"

#include <pmukit/output.h>
#include <unistd.h>

struct request {
    const char *output, *symbol, *depfile;
    char **trees;
    int tree_count;
};

static void print_finding(const struct pmu_finding *finding, void *context)
{
    (void)context;
    fprintf(stderr, "%s:%u: %s\n", finding->file, finding->line, finding->message);
}

static void write_escaped(const char *path, size_t length, FILE *stream)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr(" #$", path[i]))
            putc(path[i] == '$' ? '$' : '\\', stream);
        putc(path[i], stream);
    }
}

/* The file and its folders up to the one that holds the tree, so that a new file is noticed too. */
static void write_prerequisites(const char *path, const struct request *request, FILE *stream)
{
    size_t root = 0;
    for (int i = 0; i < request->tree_count; i++)
        if (pk_path_is_within(path, request->trees[i]))
            root = (size_t)(basename(request->trees[i]) - request->trees[i]);
    for (size_t length = strlen(path); length && length + 1 >= root; length--) {
        if (path[length] == '/' || path[length] == '\0') {
            putc(' ', stream);
            write_escaped(path, length, stream);
        }
    }
}

static int write_depfile(const struct pk_job *job, const struct request *request, struct pmu_error *error)
{
    struct pmu_output *output;
    PK_TRY(pmu_output_open(request->depfile, 0666, &output, error));
    FILE *stream = pmu_output_stream(output);
    write_escaped(request->output, strlen(request->output), stream);
    putc(':', stream);
    for (size_t i = 0; i < job->inputs.count; i++)
        write_prerequisites(job->inputs.items[i].path, request, stream);
    for (size_t i = 0; i < job->rows.count; i++)
        write_prerequisites(job->rows.items[i].file, request, stream);
    putc('\n', stream);
    return pmu_output_commit(output, error);
}

static int generate(struct pk_job *job, const struct request *request, struct pmu_error *error)
{
    for (int i = 0; i < request->tree_count; i++, job->set++)
        if (pk_is_folder(request->trees[i]))
            PK_TRY(pk_plan_linux_tree(job, request->trees[i], error));
    PK_TRY(pk_job_run(job, error));
    if (request->depfile)
        PK_TRY(write_depfile(job, request, error));
    return pmu_compiled_save(&job->result, request->output, request->symbol, error);
}

int main(int argc, char **argv)
{
    struct request request = {0};
    int option;
    while ((option = getopt(argc, argv, "c:d:o:")) != -1 && option != '?')
        *(option == 'c' ? &request.symbol : option == 'd' ? &request.depfile : &request.output) = optarg;
    if (option == '?' || !request.output) {
        fputs("usage: catalog-generator [-c SYMBOL] [-d DEPFILE] -o OUTPUT TREE...\n", stderr);
        return 2;
    }
    request.trees = argv + optind;
    request.tree_count = argc - optind;

    struct pk_job job = {.options.report = print_finding};
    struct pmu_error error;
    int status = generate(&job, &request, &error);
    pk_job_free(&job);
    if (status != 0)
        fprintf(stderr, "%s\n%s%s", error.message, error.hint, error.hint[0] ? "\n" : "");
    return status != 0;
}

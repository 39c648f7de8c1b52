/* Opens the library and encodes each name once. Prints the names that it does not know. */
#include <err.h>
#include <stdio.h>

#include "encoder.h"

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "arguments: SNAPSHOT CATALOG NAME...");
    encoder_open(argv[1], argv[2]);
    for (int i = 3; i < argc; i++)
        if (!encoder_encode(argv[i]))
            puts(argv[i]);
    return 0;
}

#include "base/distance.h"

#include "base/text.h"

enum {
    MAX_LENGTH = 255
};

static unsigned smaller(unsigned left, unsigned right)
{
    return left < right ? left : right;
}

unsigned pk_edit_distance(const char *left, size_t left_length, const char *right, size_t right_length,
                          unsigned limit)
{
    if (right_length > MAX_LENGTH || left_length > right_length + limit || right_length > left_length + limit)
        return limit + 1;
    unsigned rows[3][MAX_LENGTH + 1];
    for (unsigned j = 0; j <= right_length; j++)
        rows[0][j] = j;
    for (unsigned i = 1; i <= left_length; i++) {
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        unsigned *row = rows[i % 3], least = row[0] = i;
        char letter = pk_lower(left[i - 1]);
        for (unsigned j = 1; j <= right_length; j++) {
            char other = pk_lower(right[j - 1]);
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (letter != other));
            if (i > 1 && j > 1 && letter == pk_lower(right[j - 2]) && other == pk_lower(left[i - 2]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
            least = smaller(least, row[j]);
        }
        if (least > limit)
            return limit + 1;
    }
    return smaller(rows[left_length % 3][right_length], limit + 1);
}

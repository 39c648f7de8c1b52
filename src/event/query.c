#include "event/query.h"

#include <fnmatch.h>

/* How a word lies in a text, worst first. */
enum fit {
    FIT_NONE,
    FIT_INSIDE,
    FIT_START,
    FIT_OTHER_NUMBER, /* the plural of the word, or its singular */
    FIT_WHOLE,
    FITS
};

static const int name_points[FITS] = {0, 300, 500, 680, 700};
static const int brief_points[FITS] = {0, 40, 120, 160, 160};
static const int long_points[FITS] = {0, 10, 30, 40, 40};
enum {
    GLOB_POINTS = 700,
    WHOLE_NAME_POINTS = 5000,
    TOPIC_POINTS = 100
};

static bool is_letter(char c)
{
    return pk_lower(c) >= 'a' && pk_lower(c) <= 'z';
}

static bool is_word_character(char c)
{
    return is_letter(c) || pk_is_digit(c);
}

/* "misses" and "loads" should find "miss" and "load", but "bus" is no plural. */
static size_t stem_length(const char *word)
{
    size_t length = strlen(word);
    if (length > 5 &&
        (pk_ends_with(word, "sses") || pk_ends_with(word, "ches") || pk_ends_with(word, "shes")))
        return length - 2;
    return length > 3 && word[length - 1] == 's' && word[length - 2] != 's' ? length - 1 : length;
}

static void choose_rare_character(struct pk_word *word)
{
    static const char commonest_first[] = "etsnoiarchdlum_.pfbgywkvqxjz";
    size_t best = 0;
    for (size_t i = 0; i < word->stem_length; i++) {
        size_t rarity = (size_t)(strchrnul(commonest_first, word->text[i]) - commonest_first);
        if (rarity > best) {
            best = rarity;
            word->rare_offset = i;
        }
    }
    char rare = word->text[word->rare_offset];
    word->rare_cases[0] = rare;
    word->rare_cases[1] = (char)(is_letter(rare) ? rare - 'a' + 'A' : 0);
}

int pk_query_parse(struct pk_query *query, const char *words, struct pk_arena *arena, struct pmu_error *error)
{
    query->count = 0;
    char *copy = pk_arena_strdup(arena, words ? words : ""), *rest;
    if (!copy)
        return pk_fail_memory(error);
    for (char *text = strtok_r(copy, " \t\r\n", &rest); text; text = strtok_r(NULL, " \t\r\n", &rest)) {
        if (query->count == PMU_MAX_SEARCH_WORDS)
            return pk_fail(error, PMU_ERR_LIMIT, "a search takes at most %d words", PMU_MAX_SEARCH_WORDS);
        struct pk_word *word = &query->words[query->count++];
        *word = (struct pk_word){.text = text, .is_glob = strpbrk(text, "*?[") != NULL};
        /* libpfm4 writes EVENT:UMASK for EVENT.UMASK. */
        for (char *c = text; *c; c++)
            *c = (char)(*c == ':' && !word->is_glob ? '.' : pk_lower(*c));
        word->stem_length = stem_length(text);
        choose_rare_character(word);
    }
    return 0;
}

static enum fit fit_at(const struct pk_word *word, const char *text, const char *start)
{
    if (start > text && is_word_character(start[-1]))
        return FIT_INSIDE;
    const char *end = start + word->stem_length;
    end += pk_lower(end[0]) == 'e' && pk_lower(end[1]) == 's';
    end += pk_lower(*end) == 's';
    end += pk_lower(*end) == 'e' && word->text[word->stem_length] == 'e'; /* "caches" has the stem "cach" */
    if (is_word_character(*end))
        return FIT_START;
    return pk_span_is((struct pk_span){start, (size_t)(end - start)}, word->text) ? FIT_WHOLE
                                                                                  : FIT_OTHER_NUMBER;
}

/* Scanning for one rare character lets libc's vector code skip most of the text, which strcasestr does not.
 */
static enum fit best_fit(const struct pk_word *word, const char *text)
{
    enum fit best = FIT_NONE;
    for (const char *at = text; at && best != FIT_WHOLE && (at = strpbrk(at, word->rare_cases)); at++) {
        if ((size_t)(at - text) < word->rare_offset)
            continue;
        const char *start = at - word->rare_offset;
        size_t same = 0;
        while (same < word->stem_length && pk_lower(start[same]) == word->text[same])
            same++;
        enum fit fit = same == word->stem_length ? fit_at(word, text, start) : FIT_NONE;
        best = fit > best ? fit : best;
    }
    return best;
}

static int word_points(const struct pk_word *word, const struct pmu_match *match)
{
    if (word->is_glob)
        return fnmatch(word->text, match->name, FNM_CASEFOLD) == 0 ? GLOB_POINTS : 0;
    enum fit fit = best_fit(word, match->name);
    if (fit)
        return pk_compare_names(word->text, match->name) == 0 ? WHOLE_NAME_POINTS : name_points[fit];
    if ((fit = best_fit(word, match->brief)))
        return brief_points[fit];
    if (best_fit(word, match->topic) >= FIT_OTHER_NUMBER)
        return TOPIC_POINTS;
    if ((pmu_entry_flags(&match->entry) & PMU_ENTRY_METRIC) &&
        best_fit(word, pmu_entry_text(&match->entry, PMU_TEXT_GROUPS)) >= FIT_START)
        return TOPIC_POINTS;
    return long_points[best_fit(word, pmu_entry_text(&match->entry, PMU_TEXT_LONG))];
}

int pk_query_score(const struct pk_query *query, const struct pmu_match *match)
{
    int score = 0;
    for (size_t i = 0; i < query->count; i++) {
        int points = word_points(&query->words[i], match);
        if (!points)
            return 0;
        score += points;
    }
    return score;
}

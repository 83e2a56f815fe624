/* The tokens of one word: "iPhone15", "3.5.6", "don't" or "9fceb02d". */
#include "word.h"

#include <string.h>

enum { MOST_RUNS = 3, SHORTEST_HASH = 7, MOST_VERSION_PARTS = 3 };

static bool is_not_digit(char c) { return !is_digit(c); }
static bool is_not_lower(char c) { return !is_lower(c); }
static bool is_hexadecimal(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'f'); }

static bool is_camel_case(const char *text, mg_span word) {
    for (int at = word.start + 1; at + 1 < word.end; at++) {
        if (!is_upper(text[at]) || !is_lower(text[at + 1])) continue;
        if (is_lower(text[at - 1])) return true;
        if (is_upper(text[at - 1]) && at + 2 < word.end && is_lower(text[at + 2])) return true;
    }
    return false;
}

/* "HTTPServer2" has "HTTP" and "Server2". These two append to parts, and return its new count. */
static int add_humps(const char *text, mg_span word, mg_span *parts, int count) {
    for (int at = word.start; at < word.end;) {
        int end = skip(text, at, word.end, is_upper);
        if (end < word.end && is_lower(text[end]))
            end = end - at > 1 ? end - 1 : skip(text, end, word.end, is_lower);
        if (end == at) {
            at++;
            continue;
        }
        end = skip(text, end, word.end, is_digit);
        parts[count++] = (mg_span){at, end};
        at = end;
    }
    return count;
}

static bool is_ordinal_or_decade(const char *text, mg_span part) {
    int at = skip(text, part.start, part.end, is_digit), rest = part.end - at;
    if (at == part.start || rest < 1 || rest > 2) return false;
    if (rest == 1) return lower(text[at]) == 's';
    char ending[] = {lower(text[at]), lower(text[at + 1]), 0};
    return strstr("st nd rd th", ending) != NULL;
}

/* "16GB" and "gpt4" are also written apart. "S3" and "3rd" are not. */
static int add_runs(const char *text, mg_span part, mg_span *parts, int count) {
    mg_span runs[MOST_RUNS];
    int found = 0;
    for (int at = part.start; at < part.end; at = runs[found++].end) {
        if (found == MOST_RUNS) return count;
        bool (*is_alike)(char) = is_digit(text[at]) ? is_digit : is_not_digit;
        runs[found] = (mg_span){at, skip(text, at, part.end, is_alike)};
    }
    if (found < 2 || is_ordinal_or_decade(text, part)) return count;
    if (!is_digit(text[part.start]) && runs[0].end == part.start + 1) return count;
    for (int at = 0; at < found; at++)
        if (!is_among(runs[at], parts, count)) parts[count++] = runs[at];
    return count;
}

/* Where the digits of a hexadecimal hash begin, or -1 if the word is not one. */
static int hash_start(const char *text, mg_span word) {
    int at = word.start, end = word.end;
    if (text[at] == '0' && lower(text[at + 1]) == 'x') at += 2;
    bool is_hash = end - at >= SHORTEST_HASH && skip(text, at, end, is_hexadecimal) == end &&
                   skip(text, at, end, is_digit) < end && skip(text, at, end, is_letter) < end;
    return is_hash ? at : -1;
}

static void add_hash_prefixes(const char *text, mg_span word, int start, mg_tokens *tokens) {
    static const int lengths[] = {6, 7, 8, 12};
    for (int at = 0; at < 4 && start + lengths[at] < word.end; at++)
        add_token(tokens, word, text + start, lengths[at], true, MG_STRONG);
    if (start > word.start)
        add_token(tokens, word, text + start, word.end - start, true, MG_STRONG);
}

/* "v3.5.6" is "3.5.6", of the series "3" and "3.5". A bare "3.5" may be just a number. */
static void add_dotted_number(const char *text, mg_span word, mg_tokens *tokens) {
    int start = word.start + is_letter(text[word.start]), dots[MOST_VERSION_PARTS], count = 0;
    add_token(tokens, word, text + start, word.end - start, false, MG_STRONG);
    for (int at = start; at < word.end && count < MOST_VERSION_PARTS; at++)
        if (text[at] == '.') dots[count++] = at;
    if (count < 2 && start == word.start) return;
    for (int at = 0; at < count; at++)
        add_token(tokens, word, text + start, dots[at] - start, false, MG_WEAK);
}

void mg_add_word(const char *chunk, mg_span word, mg_tokens *tokens) {
    if (memchr(chunk + word.start, '.', word.end - word.start)) {
        add_dotted_number(chunk, word, tokens);
        return;
    }
    /* The word and its runs; and for each hump, which has a character at least, two runs. */
    mg_span parts[1 + MOST_RUNS + 3 * MG_LONGEST_CHUNK];
    int count = 1, hash = hash_start(chunk, word);
    parts[0] = word;
    if (is_camel_case(chunk, word)) count = add_humps(chunk, word, parts, count);
    if (hash < 0)
        for (int at = 0, whole_parts = count; at < whole_parts; at++)
            count = add_runs(chunk, parts[at], parts, count);
    for (int at = 0; at < count; at++) {
        mg_span part = parts[at];
        int length = part.end - part.start;
        bool is_acronym = length > 1 && skip(chunk, part.start, part.end, is_not_lower) == part.end;
        mg_strength strength = is_acronym ? MG_STRONG : MG_WEAK_IF_FUNCTION_WORD;
        add_token(tokens, part, chunk + part.start, length, true, strength);
    }
    if (hash >= 0) add_hash_prefixes(chunk, word, hash, tokens);
}

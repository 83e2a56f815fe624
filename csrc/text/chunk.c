/* Cuts a chunk into identifiers, such as "e-mail" or "src/main.py", and those into words. */
#include <string.h>

#include "word.h"

static bool is_step(char c) { return c == '/' || c == ':' || c == '@'; }
static bool is_within_step(char c) { return !is_step(c); }
static bool is_joint(char c) { return is_step(c) || c == '-' || c == '_' || c == '.' || c == '\''; }
static bool is_not_alphanumeric(char c) { return !is_alphanumeric(c); }
static bool is_letter_or_hyphen(char c) { return is_letter(c) || c == '-'; }
static bool is_letter_or_underscore(char c) { return is_letter(c) || c == '_'; }

/* Whether a number may be grouped at this place, as "17,412" is and "0.001" is not. */
static bool may_group(const char *chunk, int at, int length) {
    char c = chunk[at];
    if (!(c == ',' || c == '.' || c == '\'' || c == '_') || !is_digit(chunk[at - 1])) return false;
    bool follows_zero = chunk[at - 1] == '0' && (at == 1 || !is_digit(chunk[at - 2]));
    return !follows_zero && skip(chunk, at + 1, length, is_digit) == at + 4;
}

/* Whether this '#', which follows a letter, may end a name such as "C#" or "c#12". The one that
 * begins a link's anchor does not. */
static bool may_end_language(const char *chunk, int at) {
    char before = lower(chunk[at - 1]), after = chunk[at + 1];
    return !is_alphanumeric(after) || (is_digit(after) && (before == 'c' || before == 'f'));
}

/* Terminal codes, Windows paths, "C++", "C#", grouped numbers, and a doubled possessive. */
static bool has_rare_form(const char *chunk, int length) {
    for (int at = 0; at < length; at++) {
        char c = chunk[at];
        if (is_alphanumeric(c)) continue;
        if (c == '\\' || c == '\x1b') return true;
        if (at == 0) continue;
        if (is_letter(chunk[at - 1]) && c == '#' && may_end_language(chunk, at)) return true;
        if (is_letter(chunk[at - 1]) && c == '+' && chunk[at + 1] == '+') return true;
        if (may_group(chunk, at, length) || (c == '\'' && !strncmp(chunk + at, "'s's", 4))) return true;
    }
    return false;
}

static int identifier_end(const char *chunk, int at, int length) {
    int end;
    do {
        end = skip(chunk, at, length, is_alphanumeric);
        at = skip(chunk, end, length, is_joint);
    } while (is_alphanumeric(chunk[at]));
    return end;
}

/* The end of the number such as "3.5.6" that begins here, or zero if none does. */
static int dotted_number_end(const char *chunk, int start, int end) {
    int first = skip(chunk, start, end, is_digit), at = first;
    while (at > start && chunk[at] == '.' && is_digit(chunk[at + 1]))
        at = skip(chunk, at + 1, end, is_digit);
    return at > first ? at : 0;
}

/* A dotted number stays whole, and so does a negation such as "don't". */
static int word_end(const char *chunk, int start, int end) {
    int number = dotted_number_end(chunk, start + (lower(chunk[start]) == 'v'), end);
    if (number) return number;
    int at = skip(chunk, start, end, is_letter);
    if (dotted_number_end(chunk, at, end)) return at;
    bool negates = at - start > 1 && lower(chunk[at - 1]) == 'n' && chunk[at] == '\'' &&
                   lower(chunk[at + 1]) == 't';
    if (negates && (at + 2 == end || !(is_alphanumeric(chunk[at + 2]) || chunk[at + 2] == '_')))
        return at + 2;
    return skip(chunk, at, end, is_alphanumeric);
}

static bool parts_number_from_word(char before, char after) {
    return (is_letter_or_underscore(before) && is_digit(after)) ||
           (is_digit(before) && is_letter_or_underscore(after));
}

/* "e-mail" is also written "email", and "GPT-4" is also "gpt4". */
static void add_joined(const char *chunk, mg_span span, bool is_one_word, mg_tokens *tokens) {
    char term[MG_LONGEST_CHUNK];
    int length = 0;
    for (int at = span.start; at < span.end; at++) {
        bool is_inner = at > span.start && at + 1 < span.end;
        bool is_dropped = chunk[at] == '-' &&
            (is_one_word || (is_inner && parts_number_from_word(chunk[at - 1], chunk[at + 1])));
        if (!is_dropped) term[length++] = chunk[at];
    }
    bool needs_stem = skip(term, 0, length, is_alphanumeric) == length;
    add_token(tokens, span, term, length, needs_stem, MG_STRONG);
}

/* An identifier of several words is also a term as a whole, as is each step of a path. */
static void add_wholes(const char *chunk, mg_span whole, const mg_span *words, int count,
                       mg_tokens *tokens) {
    if (chunk[whole.end - 2] == '\'' && chunk[whole.end - 1] == 's') whole.end -= 2;
    if (memchr(chunk + whole.start, '\'', whole.end - whole.start)) return;
    if (is_among(whole, words, count)) return;
    if (skip(chunk, whole.start, whole.end, is_letter_or_hyphen) == whole.end) {
        add_joined(chunk, whole, true, tokens);
        return;
    }
    for (int at = whole.start; at < whole.end;) {
        mg_span step = {at, skip(chunk, at, whole.end, is_within_step)};
        if (!same_span(step, whole) && !is_among(step, words, count))
            add_joined(chunk, step, false, tokens);
        if (at == whole.start) add_joined(chunk, whole, false, tokens);
        at = skip(chunk, step.end, whole.end, is_step);
    }
}

static void add_identifier(const char *chunk, mg_span whole, mg_tokens *tokens) {
    mg_span words[MG_LONGEST_CHUNK];
    int count = 0;
    for (int at = whole.start; at < whole.end; count++) {
        words[count] = (mg_span){at, word_end(chunk, at, whole.end)};
        mg_add_word(chunk, words[count], tokens);
        at = skip(chunk, words[count].end, whole.end, is_not_alphanumeric);
    }
    if (count > 1) add_wholes(chunk, whole, words, count, tokens);
}

bool mg_cut_chunk(const char *chunk, int length, mg_tokens *tokens) {
    tokens->count = tokens->letter_count = 0;
    tokens->overflowed = false;

    /* Most chunks are a plain word, with at most one mark after it. */
    int end = skip(chunk, is_upper(chunk[0]), length, is_lower);
    char next = chunk[end];
    if (end > 0 && end + 1 >= length && !is_alphanumeric(next) && next != '#') {
        add_token(tokens, (mg_span){0, end}, chunk, end, true, MG_WEAK_IF_FUNCTION_WORD);
        return true;
    }

    if (has_rare_form(chunk, length)) return false;
    for (int at = 0; (at = skip(chunk, at, length, is_not_alphanumeric)) < length; at = end) {
        end = identifier_end(chunk, at, length);
        add_identifier(chunk, (mg_span){at, end}, tokens);
    }
    return !tokens->overflowed;
}

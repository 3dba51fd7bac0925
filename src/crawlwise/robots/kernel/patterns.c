/* Finds the pattern that decides a URL. It mirrors `Matcher` in matcher.py.
 *
 * Patterns hang in a radix tree under their literal prefix, the text before the first wildcard.
 * A lookup follows the path down the tree, and tries the patterns of each node on the way back up.
 * The tree copies no text: it points into the strings of the rules, which its entries keep alive.
 * It is built for the second path, because many files are asked about only one.
 */
#include "kernel.h"

#define NONE (-1)
#define OWN_STRENGTH INT64_MAX
/* So that an index into the nodes fits an int32_t. An entry adds at most two nodes. */
#define MAX_ENTRIES (INT32_MAX / 4)

typedef struct {
    const char *start;
    Py_ssize_t size;
} Text;

typedef struct {
    uint64_t pairs; /* In the tree, `pairs_in(rest)`. A path without one of them cannot match. */
    int32_t next;   /* In the tree, the next entry of the same node. */
    bool allow;
    bool anchored;    /* Whether the pattern ends with a `$` that follows no `*`. */
    bool is_record;   /* Whether `source` is a record, of which no Rule has been made yet. */
    int64_t strength; /* The strongest entry wins, and the earliest wins a tie. */
    Text prefix;      /* The pattern up to its first `*`. */
    Text rest;        /* The pattern from there on, without the final `$`. */
    PyObject *source;
} Entry;

typedef struct {
    Text label; /* What this node adds to the prefix of its parent. */
    char first; /* The first character of the label. */
    int32_t parent, child, sibling;
    int32_t sure;   /* The strongest entry that is only this prefix, and so always matches. */
    int32_t to_try; /* The first of the entries with a wildcard or a `$`. */
} Node;

/* These two have the fields of `_kernel_choices` in native_matcher.py, in the same order. */
typedef struct {
    char star_at_start, dollar_at_end, escapes;
    char wildcards, reads_allow, ignores_empty, has_index_pages, backtracks;
    char per_character, per_mark, per_allow;
    char plain[128];
} Settings;

typedef struct {
    PyObject *allow_key, *rule_type, *compile, *target;
    const Settings *settings;
} Choices;

typedef struct {
    PyObject_HEAD
    PyObject *choices_tuple; /* It owns all that `choices` points to. */
    Choices choices;
    Entry *entries;
    Node *nodes; /* NULL until the tree is built. */
    int32_t entry_count, node_count, capacity;
    bool has_been_asked;
} Patterns;

/* ---- Matching one pattern ---- */

static Py_ssize_t count_stars(Text text) {
    Py_ssize_t stars = 0;
    for (Py_ssize_t i = 0; i < text.size; i++)
        stars += text.start[i] == '*';
    return stars;
}

/* One bit for each pair of neighbouring characters, except for the pairs with a `*`. */
static uint64_t pairs_in(Text text) {
    const unsigned char *at = (const unsigned char *)text.start;
    uint64_t bits = 0;
    for (Py_ssize_t i = 1; i < text.size; i++)
        if (at[i - 1] != '*' && at[i] != '*')
            bits |= (uint64_t)1 << ((at[i - 1] * 11u + at[i]) & 63);
    return bits;
}

/* `Glob.matches`, for the part of the path that follows the entry's prefix. It never goes back. */
static bool matches(const Entry *entry, const char *at, const char *end, bool backtracks) {
    const char *piece = entry->rest.start, *stop = piece + entry->rest.size;
    size_t size = 0;
    while (piece + size < stop) {
        piece += size + 1; /* Past the last piece and its `*`. */
        const char *star = memchr(piece, '*', stop - piece);
        size = (star ? star : stop) - piece;
        if (size) {
            at = memmem(at, end - at, piece, size);
            if (!at)
                return false;
            at += size;
        }
    }
    if (!entry->anchored || at == end)
        return true;
    /* The last piece was found, so the path is at least as long as it. */
    return backtracks && size && memcmp(end - size, piece, size) == 0;
}

/* ---- The tree ---- */

static bool beats(const Patterns *self, int32_t one, int32_t other) {
    if (other == NONE)
        return true;
    int64_t own = self->entries[one].strength, others = self->entries[other].strength;
    return own > others || (own == others && one < other);
}

static int32_t add_node(Patterns *self, Text label, int32_t parent, int32_t sibling) {
    char first = label.size ? label.start[0] : 0;
    self->nodes[self->node_count] = (Node){label, first, parent, NONE, sibling, NONE, NONE};
    return self->node_count++;
}

/* The node of `prefix`. It is added if it is new, which takes at most two nodes. */
static int32_t node_of(Patterns *self, Text prefix) {
    Node *nodes = self->nodes;
    int32_t node = 0;
    while (prefix.size) {
        int32_t *link = &nodes[node].child;
        while (*link != NONE && nodes[*link].first != prefix.start[0])
            link = &nodes[*link].sibling;
        if (*link == NONE)
            return nodes[node].child = add_node(self, prefix, node, nodes[node].child);
        Node *child = &nodes[*link];
        Py_ssize_t same = 1, most = Py_MIN(child->label.size, prefix.size);
        while (same < most && child->label.start[same] == prefix.start[same])
            same++;
        if (same < child->label.size) { /* The common part becomes the child's new parent. */
            int32_t common = add_node(self, (Text){prefix.start, same}, node, child->sibling);
            nodes[common].child = *link;
            child->label = (Text){child->label.start + same, child->label.size - same};
            child->first = child->label.start[0];
            child->parent = common;
            child->sibling = NONE;
            *link = common;
        }
        node = *link;
        prefix = (Text){prefix.start + same, prefix.size - same};
    }
    return node;
}

static int build_tree(Patterns *self) {
    self->nodes = PyMem_New(Node, 2 * (size_t)self->entry_count + 1);
    if (!self->nodes) {
        PyErr_NoMemory();
        return -1;
    }
    add_node(self, (Text){"", 0}, NONE, NONE);
    for (int32_t i = 0; i < self->entry_count; i++) {
        Entry *entry = &self->entries[i];
        Node *node = &self->nodes[node_of(self, entry->prefix)];
        if (entry->anchored || count_stars(entry->rest) < entry->rest.size) {
            entry->pairs = pairs_in(entry->rest);
            entry->next = node->to_try;
            node->to_try = i;
        } else if (beats(self, i, node->sure)) {
            node->sure = i;
        }
    }
    return 0;
}

static int32_t winner_in_tree(const Patterns *self, Text path) {
    const Node *nodes = self->nodes;
    const char *at = path.start, *end = at + path.size;
    int32_t node = 0;
    while (at < end) {
        int32_t child = nodes[node].child;
        while (child != NONE && nodes[child].first != *at)
            child = nodes[child].sibling;
        if (child == NONE)
            break;
        Text label = nodes[child].label;
        if (label.size > end - at || (label.size > 1 && memcmp(at, label.start, label.size)))
            break;
        at += label.size;
        node = child;
    }
    int32_t best = NONE;
    uint64_t pairs = 0;
    bool has_pairs = false;
    for (; node != NONE; at -= nodes[node].label.size, node = nodes[node].parent) {
        if (nodes[node].sure != NONE && beats(self, nodes[node].sure, best))
            best = nodes[node].sure;
        for (int32_t i = nodes[node].to_try; i != NONE; i = self->entries[i].next) {
            const Entry *entry = &self->entries[i];
            if (entry->pairs && !has_pairs) {
                pairs = pairs_in(path);
                has_pairs = true;
            }
            if (!(entry->pairs & ~pairs) && beats(self, i, best) &&
                matches(entry, at, end, self->choices.settings->backtracks))
                best = i;
        }
    }
    return best;
}

static int32_t winner_without_tree(const Patterns *self, Text path) {
    int32_t best = NONE;
    for (int32_t i = 0; i < self->entry_count; i++) {
        const Entry *entry = &self->entries[i];
        Text prefix = entry->prefix;
        if (prefix.size <= path.size && memcmp(path.start, prefix.start, prefix.size) == 0 &&
            beats(self, i, best) &&
            matches(entry, path.start + prefix.size, path.start + path.size,
                    self->choices.settings->backtracks))
            best = i;
    }
    return best;
}

/* Sets `winner` to the entry that decides `path`, or to NONE. */
static int find_winner(Patterns *self, Text path, int32_t *winner) {
    if (self->has_been_asked && !self->nodes && build_tree(self) < 0)
        return -1;
    self->has_been_asked = true;
    *winner = self->nodes ? winner_in_tree(self, path) : winner_without_tree(self, path);
    return 0;
}

/* ---- Adding rules ---- */

static Text ascii_text(PyObject *string) {
    return (Text){PyUnicode_DATA(string), PyUnicode_GET_LENGTH(string)};
}

static bool is_ascii(PyObject *object) {
    return PyUnicode_Check(object) && PyUnicode_IS_ASCII(object);
}

static int reserve(Patterns *self, Py_ssize_t capacity) {
    Entry *entries = self->entries;
    if (capacity > MAX_ENTRIES || !PyMem_Resize(entries, Entry, capacity)) {
        PyErr_NoMemory();
        return -1;
    }
    self->entries = entries;
    self->capacity = (int32_t)capacity;
    return 0;
}

/* `pattern` is text that `entry.source` owns. */
static int add_entry(Patterns *self, Entry entry, Text pattern, bool is_own) {
    if (self->entry_count == self->capacity && reserve(self, 2 * (Py_ssize_t)self->capacity) < 0)
        return -1;
    const Settings *settings = self->choices.settings;
    bool has_dollar = pattern.size && pattern.start[pattern.size - 1] == '$';
    const char *end = pattern.start + pattern.size - has_dollar;
    const char *star = memchr(pattern.start, '*', end - pattern.start);
    entry.rest = star ? (Text){star, end - star} : (Text){end, 0};
    entry.prefix = (Text){pattern.start, entry.rest.start - pattern.start};
    entry.anchored = has_dollar && !(star && end[-1] == '*');
    int64_t marks = count_stars(entry.rest) + has_dollar;
    entry.strength = is_own ? OWN_STRENGTH
                            : settings->per_character * (pattern.size - marks) +
                                  settings->per_mark * marks + settings->per_allow * entry.allow;
    Py_INCREF(entry.source);
    self->entries[self->entry_count++] = entry;
    return 0;
}

/* `rules` is a sequence of Rule. */
static int add_rules(Patterns *self, PyObject *rules, bool is_own) {
    PyObject *all = PySequence_Tuple(rules);
    int status = all ? 0 : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(all); i++) {
        PyObject *rule = PyTuple_GET_ITEM(all, i);
        if (!is_tuple(rule, 4) || !is_ascii(PyTuple_GET_ITEM(rule, 3))) {
            status = refuse("patterns() takes rules whose pattern is ASCII");
        } else {
            Entry entry = {.source = rule, .allow = PyTuple_GET_ITEM(rule, 1) == Py_True};
            status = add_entry(self, entry, ascii_text(PyTuple_GET_ITEM(rule, 3)), is_own);
        }
    }
    Py_XDECREF(all);
    return status;
}

static bool is_unchanged_escape(const char *at, const char *end) {
    return end - at >= 3 && at[0] == '%' && Py_ISXDIGIT(at[1]) && Py_ISXDIGIT(at[2]) &&
           !Py_ISLOWER(at[1]) && !Py_ISLOWER(at[2]) &&
           (at[1] >= '8' || (at[1] == '2' && at[2] == '0'));
}

/* Whether spelling leaves this ASCII text as it is. See `Unchanged` in spelling.py. */
static bool is_unchanged(const Settings *settings, const char *at, const char *end,
                         bool has_stars) {
    for (; at < end; at++)
        if (!settings->plain[(unsigned char)*at] && !(has_stars && *at == '*') &&
            !(settings->escapes && is_unchanged_escape(at, end)))
            return false;
    return true;
}

/* Whether `rules_of` would give one rule whose pattern is `value`. When in doubt, it is false. */
static bool is_plain_pattern(const Settings *settings, Text value) {
    const char *at = value.start, *end = at + value.size;
    if (settings->wildcards && settings->dollar_at_end && at < end && end[-1] == '$')
        end--;
    while (settings->wildcards && at < end && *at == '*')
        at++;
    if (at == value.start ? at == end || *at != '/' : !settings->star_at_start)
        return false;
    if (end - at >= 2 && at[0] == '/' && at[1] == '/')
        return false;
    const char *query = memchr(at, '?', end - at);
    return is_unchanged(settings, at, end, settings->wildcards) &&
           !(query && memchr(query, '/', end - query)) &&
           !(settings->has_index_pages && memmem(at, end - at, "index.htm", 9));
}

/* A line that is not plain is compiled in Python, and its rules are also put in `compiled`. */
static int add_record(Patterns *self, PyObject *record, Py_ssize_t position, PyObject *compiled) {
    if (!is_tuple(record, 3))
        return refuse("patterns() takes records of three items");
    const Choices *choices = &self->choices;
    const Settings *settings = choices->settings;
    PyObject *value = PyTuple_GET_ITEM(record, 2);
    bool allow = PyTuple_GET_ITEM(record, 1) == choices->allow_key;
    if (is_ascii(value) && (settings->reads_allow || !allow) &&
        is_plain_pattern(settings, ascii_text(value))) {
        Entry entry = {.source = record, .is_record = true, .allow = allow};
        return add_entry(self, entry, ascii_text(value), false);
    }
    bool is_ignored = settings->ignores_empty && is_ascii(value) && !ascii_text(value).size;
    PyObject *rules = is_ignored ? PyList_New(0) : PyObject_CallOneArg(choices->compile, record);
    PyObject *key = rules ? PyLong_FromSsize_t(position) : NULL;
    int status =
        key && PyDict_SetItem(compiled, key, rules) == 0 ? add_rules(self, rules, false) : -1;
    Py_XDECREF(key);
    Py_XDECREF(rules);
    return status;
}

static int read_choices(PyObject *tuple, Choices *choices) {
    PyObject **items = is_tuple(tuple, 5) ? PySequence_Fast_ITEMS(tuple) : NULL;
    if (!items || !PyBytes_Check(items[4]) || PyBytes_GET_SIZE(items[4]) != sizeof(Settings))
        return refuse("patterns() got invalid choices");
    const Settings *settings = (const Settings *)PyBytes_AS_STRING(items[4]);
    *choices = (Choices){items[0], items[1], items[2], items[3], settings};
    return 0;
}

/* ---- The Python type ---- */

PyObject *patterns(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 4 || !PyList_Check(arguments[0]) || !PyDict_Check(arguments[3])) {
        refuse("patterns() got an argument of the wrong type");
        return NULL;
    }
    PyObject *records = arguments[0], *own = arguments[1], *choices = arguments[2];
    PyObject *compiled = arguments[3];
    Patterns *self = (Patterns *)PyType_GenericAlloc(&PatternsType, 0);
    if (!self)
        return NULL;
    self->choices_tuple = Py_NewRef(choices);
    if (read_choices(choices, &self->choices) < 0 ||
        reserve(self, PyList_GET_SIZE(records) + 2) < 0)
        goto failed;
    for (Py_ssize_t position = 0; position < PyList_GET_SIZE(records); position++) {
        PyObject *record = Py_NewRef(PyList_GET_ITEM(records, position));
        int status = add_record(self, record, position, compiled);
        Py_DECREF(record);
        if (status < 0)
            goto failed;
    }
    if (add_rules(self, own, true) == 0)
        return (PyObject *)self;
failed:
    Py_DECREF(self);
    return NULL;
}

static void patterns_dealloc(PyObject *object) {
    Patterns *self = (Patterns *)object;
    for (int32_t i = 0; i < self->entry_count; i++)
        Py_DECREF(self->entries[i].source);
    PyMem_Free(self->entries);
    PyMem_Free(self->nodes);
    Py_XDECREF(self->choices_tuple);
    Py_TYPE(self)->tp_free(self);
}

/* Whether `Spelling.target` would give the URL's path and query as they are. If so, `url` is cut
 * down to them. */
static bool cut_to_plain_path(const Settings *settings, Text *url) {
    const char *at = url->start, *end = at + url->size;
    if (url->size > 7 && memcmp(at, "http", 4) == 0) {
        at += 4 + (at[4] == 's');
        if (memcmp(at, "://", 3) != 0)
            return false;
        const char *host = at += 3;
        while (at < end && (Py_ISALNUM(*at) || *at == '.' || *at == ':' || *at == '-'))
            at++;
        if (at == host)
            return false;
    }
    if (at == end || *at != '/' || (end - at > 1 && at[1] == '/'))
        return false;
    *url = (Text){at, end - at};
    return is_unchanged(settings, at, end, false);
}

static int find_for_path(Patterns *self, PyObject *path, int32_t *winner) {
    if (is_ascii(path))
        return find_winner(self, ascii_text(path), winner);
    /* Patterns are ASCII, so they match the UTF-8 form of a path exactly when they match it. */
    PyObject *bytes = PyUnicode_AsEncodedString(path, "utf-8", "surrogatepass");
    if (!bytes)
        return -1;
    int status =
        find_winner(self, (Text){PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes)}, winner);
    Py_DECREF(bytes);
    return status;
}

static int find_for_url(Patterns *self, PyObject *url, int32_t *winner) {
    if (!PyUnicode_Check(url)) {
        PyErr_Format(PyExc_TypeError, "expected a string, got '%.100s'", Py_TYPE(url)->tp_name);
        return -1;
    }
    if (PyUnicode_IS_ASCII(url)) {
        Text text = ascii_text(url);
        if (cut_to_plain_path(self->choices.settings, &text))
            return find_winner(self, text, winner);
    }
    PyObject *path = PyObject_CallOneArg(self->choices.target, url);
    int status = path ? find_for_path(self, path, winner) : -1;
    Py_XDECREF(path);
    return status;
}

static PyObject *rule_at(Patterns *self, int32_t index) {
    if (index == NONE)
        Py_RETURN_NONE;
    Entry *entry = &self->entries[index];
    if (!entry->is_record)
        return Py_NewRef(entry->source);
    PyObject *record = Py_NewRef(entry->source), *value = PyTuple_GET_ITEM(record, 2);
    PyObject *rule =
        PyObject_CallFunctionObjArgs(self->choices.rule_type, PyTuple_GET_ITEM(record, 0),
                                     entry->allow ? Py_True : Py_False, value, value, NULL);
    /* Another thread may have made the rule during that call. The tree points into `value`, so the
     * rule can take the record's place only if it holds that same string. */
    if (rule && entry->is_record && is_tuple(rule, 4) && PyTuple_GET_ITEM(rule, 3) == value) {
        entry->is_record = false;
        Py_SETREF(entry->source, Py_NewRef(rule));
    }
    Py_DECREF(record);
    return rule;
}

static PyObject *patterns_allows(PyObject *object, PyObject *url) {
    Patterns *self = (Patterns *)object;
    int32_t winner;
    if (find_for_url(self, url, &winner) < 0)
        return NULL;
    return PyBool_FromLong(winner == NONE || self->entries[winner].allow);
}

static PyObject *patterns_rule_for(PyObject *object, PyObject *url) {
    Patterns *self = (Patterns *)object;
    int32_t winner;
    return find_for_url(self, url, &winner) < 0 ? NULL : rule_at(self, winner);
}

static PyObject *patterns_winner(PyObject *object, PyObject *path) {
    Patterns *self = (Patterns *)object;
    int32_t winner;
    return find_for_path(self, path, &winner) < 0 ? NULL : rule_at(self, winner);
}

static PyMethodDef methods[] = {
    {"allows", patterns_allows, METH_O, "See Matcher.allows."},
    {"rule_for", patterns_rule_for, METH_O, "See Matcher.rule_for."},
    {"winner", patterns_winner, METH_O, "See Matcher.winner."},
    {NULL},
};

PyTypeObject PatternsType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "crawlwise.robots._kernel.Patterns",
    .tp_basicsize = sizeof(Patterns),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = patterns_dealloc,
    .tp_methods = methods,
};

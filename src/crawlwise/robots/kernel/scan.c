/* Turns text into records. It mirrors `split_lines` and `read_records` in records.py. */
#include "kernel.h"

typedef struct {
    PyObject *text;
    int kind;
    const void *data;
    const char *spellings; /* Such as "Disallow:Allow:allow:". */
    PyObject *keys;        /* A tuple with the key of each spelling. */
    PyObject *empty_key;
    PyObject *odd_record;
    PyObject *field;
    PyObject *blanks;    /* A string, or None for all white space. */
    uint64_t blank_bits; /* One bit for each character of that string. */
} Scanner;

#define AT(scanner, index) PyUnicode_READ((scanner)->kind, (scanner)->data, (index))

/* The index of the first `wanted` from `start` on, or `end` if there is none before it. */
static Py_ssize_t find(const Scanner *scanner, char wanted, Py_ssize_t start, Py_ssize_t end) {
    if (scanner->kind == PyUnicode_1BYTE_KIND) {
        const char *data = scanner->data, *found = memchr(data + start, wanted, end - start);
        return found ? found - data : end;
    }
    while (start < end && AT(scanner, start) != (Py_UCS4)wanted)
        start++;
    return start;
}

static bool is_blank(const Scanner *scanner, Py_UCS4 character) {
    if (scanner->blanks == Py_None)
        return Py_UNICODE_ISSPACE(character);
    return character <= ' ' && (scanner->blank_bits >> character & 1);
}

/* The key that the line starts with, or NULL. `start` is then moved past the colon. */
static PyObject *usual_key(const Scanner *scanner, Py_ssize_t *start, Py_ssize_t end) {
    const char *letter = scanner->spellings;
    for (Py_ssize_t i = 0; letter && i < PyTuple_GET_SIZE(scanner->keys); i++) {
        for (Py_ssize_t at = *start; at < end && *letter && AT(scanner, at) == (Py_UCS4)*letter;
             at++) {
            if (*letter++ == ':') {
                *start = at + 1;
                return PyTuple_GET_ITEM(scanner->keys, i);
            }
        }
        if ((letter = strchr(letter, ':')))
            letter++;
    }
    return NULL;
}

static PyObject *new_record(const Scanner *scanner, Py_ssize_t number, PyObject *key,
                            Py_ssize_t start, Py_ssize_t end) {
    while (start < end && is_blank(scanner, AT(scanner, start)))
        start++;
    while (start < end && is_blank(scanner, AT(scanner, end - 1)))
        end--;
    PyObject *line = PyLong_FromSsize_t(number);
    PyObject *value = line ? PyUnicode_Substring(scanner->text, start, end) : NULL;
    PyObject *record = value ? PyTuple_New(3) : NULL;
    if (!record) {
        Py_XDECREF(line);
        Py_XDECREF(value);
        return NULL;
    }
    PyTuple_SET_ITEM(record, 0, line);
    PyTuple_SET_ITEM(record, 1, Py_NewRef(key));
    PyTuple_SET_ITEM(record, 2, value);
    /* A record cannot be part of a cycle, so the garbage collector need not visit it. */
    PyObject_GC_UnTrack(record);
    return record;
}

/* The record of one line, None if the line has none, or NULL after an error. */
static PyObject *record_of(const Scanner *scanner, Py_ssize_t number, Py_ssize_t start,
                           Py_ssize_t end) {
    if (start == end)
        return new_record(scanner, number, scanner->empty_key, start, end);
    if (AT(scanner, start) == '#')
        Py_RETURN_NONE;
    Py_ssize_t value = start;
    PyObject *key = usual_key(scanner, &value, end);
    if (key) {
        /* Readers differ on a `#` that follows the value at once, but not on one after a space. */
        Py_ssize_t comment = find(scanner, '#', value, end);
        if (comment == end || AT(scanner, comment - 1) == ' ')
            return new_record(scanner, number, key, value, comment);
    }
    PyObject *line = PyUnicode_Substring(scanner->text, start, end);
    return line ? PyObject_CallFunction(scanner->odd_record, "nNO", number, line, scanner->field)
                : NULL;
}

static int read_arguments(Scanner *scanner, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 7 || !PyUnicode_Check(arguments[0]) || !PyBytes_Check(arguments[1]) ||
        !PyTuple_Check(arguments[2]) || !(arguments[6] == Py_None || PyUnicode_Check(arguments[6])))
        return refuse("scan() got an argument of the wrong type");
    *scanner = (Scanner){
        .text = arguments[0],
        .kind = PyUnicode_KIND(arguments[0]),
        .data = PyUnicode_DATA(arguments[0]),
        .spellings = PyBytes_AS_STRING(arguments[1]),
        .keys = arguments[2],
        .empty_key = arguments[3],
        .odd_record = arguments[4],
        .field = arguments[5],
        .blanks = arguments[6],
    };
    Py_ssize_t blanks = scanner->blanks == Py_None ? 0 : PyUnicode_GET_LENGTH(scanner->blanks);
    for (Py_ssize_t i = 0; i < blanks; i++) {
        Py_UCS4 blank = PyUnicode_READ_CHAR(scanner->blanks, i);
        if (blank > ' ')
            return refuse("scan() takes only spaces and control characters as blanks");
        scanner->blank_bits |= (uint64_t)1 << blank;
    }
    return 0;
}

PyObject *scan(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    Scanner scanner;
    if (read_arguments(&scanner, arguments, count) < 0)
        return NULL;
    Py_ssize_t size = PyUnicode_GET_LENGTH(scanner.text);
    /* The next LF and the next CR. Each is searched for only once, which keeps the time linear. */
    Py_ssize_t lf = -1, cr = -1;
    PyObject *records = PyList_New(0);
    for (Py_ssize_t start = 0, number = 1; records && start <= size; number++) {
        if (lf < start)
            lf = find(&scanner, '\n', start, size);
        if (cr < start)
            cr = find(&scanner, '\r', start, size);
        Py_ssize_t end = Py_MIN(lf, cr);
        PyObject *record = record_of(&scanner, number, start, end);
        if (!record || (record != Py_None && PyList_Append(records, record) < 0))
            Py_CLEAR(records);
        Py_XDECREF(record);
        bool is_crlf = lf == cr + 1 && lf < size;
        start = end + 1 + is_crlf;
    }
    return records;
}

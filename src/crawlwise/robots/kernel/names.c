/* Indexes the User-agent lines by name. It mirrors `index_names` in names.py. */
#include "kernel.h"

/* `value` in lower case if it is `*` or only ASCII letters. Otherwise None, or NULL after an error.
 */
static PyObject *plain_name(PyObject *value) {
    if (!PyUnicode_Check(value) || !PyUnicode_IS_ASCII(value) || !PyUnicode_GET_LENGTH(value))
        Py_RETURN_NONE;
    Py_ssize_t size = PyUnicode_GET_LENGTH(value);
    const Py_UCS1 *letters = PyUnicode_1BYTE_DATA(value);
    if (size == 1 && letters[0] == '*')
        return Py_NewRef(value);
    for (Py_ssize_t i = 0; i < size; i++)
        if (!Py_ISALPHA(letters[i]))
            Py_RETURN_NONE;
    PyObject *name = PyUnicode_New(size, 127);
    for (Py_ssize_t i = 0; name && i < size; i++)
        PyUnicode_1BYTE_DATA(name)[i] = Py_TOLOWER(letters[i]);
    return name;
}

static int add_line(PyObject *index, PyObject *name, PyObject *line) {
    PyObject *fresh = PyList_New(0);
    PyObject *lines = fresh ? PyDict_SetDefault(index, name, fresh) : NULL;
    int status = lines ? PyList_Append(lines, line) : -1;
    Py_XDECREF(fresh);
    return status;
}

static int add_odd_line(PyObject *index, PyObject *value, PyObject *namer, PyObject *line) {
    PyObject *lower = PyObject_CallMethod(value, "lower", NULL);
    PyObject *found = lower ? PyObject_CallOneArg(namer, lower) : NULL;
    PyObject *all = found ? PySequence_Tuple(found) : NULL;
    int status = all ? 0 : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(all); i++)
        status = add_line(index, PyTuple_GET_ITEM(all, i), line);
    Py_XDECREF(lower);
    Py_XDECREF(found);
    Py_XDECREF(all);
    return status;
}

static int add_agent(PyObject *index, PyObject *record, PyObject *group, PyObject *namer,
                     PyObject *line_type) {
    if (!is_tuple(record, 3))
        return refuse("names() takes records of three items");
    PyObject *value = PyTuple_GET_ITEM(record, 2), *pair = PyTuple_Pack(2, record, group);
    PyObject *line = pair ? as_named_tuple(line_type, pair) : NULL;
    PyObject *name = line ? plain_name(value) : NULL;
    int status = !name             ? -1
                 : name == Py_None ? add_odd_line(index, value, namer, line)
                                   : add_line(index, name, line);
    Py_XDECREF(pair);
    Py_XDECREF(line);
    Py_XDECREF(name);
    return status;
}

PyObject *names(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 3 || !PyList_Check(arguments[0])) {
        refuse("names() got an argument of the wrong type");
        return NULL;
    }
    PyObject *groups = arguments[0], *index = PyDict_New();
    for (Py_ssize_t i = 0; index && i < PyList_GET_SIZE(groups); i++) {
        PyObject *group = Py_NewRef(PyList_GET_ITEM(groups, i));
        PyObject *agents = PyObject_GetAttr(group, group_fields[0]);
        int status = !agents ? -1 : PyList_Check(agents) ? 0 : refuse("names() takes groups");
        for (Py_ssize_t j = 0; status == 0 && j < PyList_GET_SIZE(agents); j++) {
            PyObject *record = Py_NewRef(PyList_GET_ITEM(agents, j));
            status = add_agent(index, record, group, arguments[1], arguments[2]);
            Py_DECREF(record);
        }
        Py_XDECREF(agents);
        Py_DECREF(group);
        if (status < 0)
            Py_CLEAR(index);
    }
    return index;
}

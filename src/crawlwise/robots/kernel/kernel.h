/* The optional kernel of crawlwise.robots. It does the work that every line and every URL needs.
 *
 * It knows no dialect. The choices come in as arguments, and anything unusual goes back to a Python
 * function. The Python code is the reference: each function here names the one that it mirrors,
 * and tests/robots/test_kernel.py holds the two to the same results.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Raise this number, here and in native.py, when an argument or a result changes. */
#define INTERFACE 1

PyObject *scan(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *group(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *patterns(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *names(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
extern PyTypeObject PatternsType;
/* The names of the slots of a Group: agents, bare_rules, others and _rules. */
extern PyObject *group_fields[4];

static inline bool is_tuple(PyObject *object, Py_ssize_t size) {
    return PyTuple_Check(object) && PyTuple_GET_SIZE(object) == size;
}

static inline int refuse(const char *message) {
    PyErr_SetString(PyExc_TypeError, message);
    return -1;
}

/* `tuple.__new__(type, items)` */
static inline PyObject *as_named_tuple(PyObject *type, PyObject *items) {
    if (!PyType_Check(type) || !PyType_IsSubtype((PyTypeObject *)type, &PyTuple_Type)) {
        refuse("expected a kind of tuple");
        return NULL;
    }
    PyObject *arguments = PyTuple_Pack(1, items);
    PyObject *named = arguments ? PyTuple_Type.tp_new((PyTypeObject *)type, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    return named;
}

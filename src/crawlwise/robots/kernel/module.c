#include "kernel.h"

static PyMethodDef functions[] = {
    {"scan", scan, METH_VARARGS, "The records of a text. See records.read_records."},
    {"group", group, METH_VARARGS, "The groups of some records. See groups.read_groups."},
    {NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "crawlwise.robots._kernel",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__kernel(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &PatternsType) < 0 ||
                   PyModule_AddIntConstant(module, "INTERFACE", INTERFACE) < 0))
        Py_CLEAR(module);
    return module;
}

#include "kernel.h"

#define FUNCTION(name, signature)                                                                  \
    { #name, (PyCFunction)(void (*)(void))name, METH_FASTCALL, signature }

static PyMethodDef functions[] = {
    FUNCTION(scan, "scan(text, spellings, keys, empty_key, odd_record, field, blanks)"),
    FUNCTION(group, "group(records, sealed_by, ended_by, keeps_bare, keys, Group, Record)"),
    FUNCTION(patterns, "patterns(records, own_rules, choices, compiled)"),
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

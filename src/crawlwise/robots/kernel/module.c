#include "kernel.h"

#define FUNCTION(name, signature)                                                                  \
    { #name, (PyCFunction)(void (*)(void))name, METH_FASTCALL, signature }

static PyMethodDef functions[] = {
    FUNCTION(scan, "scan(text, spellings, keys, empty_key, odd_record, field, blanks)"),
    FUNCTION(group, "group(records, sealed_by, ended_by, keeps_bare, keys, Group, Record)"),
    FUNCTION(names, "names(groups, namer, AgentLine)"),
    FUNCTION(patterns, "patterns(records, own_rules, choices, compiled)"),
    {NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "crawlwise.robots._kernel",
    .m_size = -1,
    .m_methods = functions,
};

PyObject *group_fields[4];

PyMODINIT_FUNC PyInit__kernel(void) {
    const char *fields[] = {"agents", "bare_rules", "others", "_rules"};
    for (int i = 0; i < 4; i++)
        if (!(group_fields[i] = PyUnicode_InternFromString(fields[i])))
            return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &PatternsType) < 0 ||
                   PyModule_AddIntConstant(module, "INTERFACE", INTERFACE) < 0))
        Py_CLEAR(module);
    return module;
}

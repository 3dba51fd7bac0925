/* Collects records into groups. It mirrors `read_groups` in groups.py. */
#include "kernel.h"

typedef struct {
    PyObject *sealed_by, *ended_by;
    int keeps_bare;
    PyObject *agent, *allow, *disallow, *empty, *spaces;
    PyTypeObject *group_type;
    PyObject *record_type;
    PyObject *groups;
    /* The group that is being read. The three lists are NULL between groups. */
    PyObject *agents, *rules, *others;
    int sealed; /* -1 after an error */
} Grouper;

static void drop_group(Grouper *grouper) {
    Py_CLEAR(grouper->agents);
    Py_CLEAR(grouper->rules);
    Py_CLEAR(grouper->others);
}

/* `Group(agents, rules, others)`. Calling its `__init__` would take longer than all the rest. */
static PyObject *new_group(const Grouper *grouper) {
    PyObject *values[] = {grouper->agents, grouper->rules, grouper->others, Py_None};
    PyObject *nothing = PyTuple_New(0);
    PyObject *group =
        nothing ? grouper->group_type->tp_new(grouper->group_type, nothing, NULL) : NULL;
    Py_XDECREF(nothing);
    for (int i = 0; group && i < 4; i++)
        if (PyObject_SetAttr(group, group_fields[i], values[i]) < 0)
            Py_CLEAR(group);
    return group;
}

static int end_group(Grouper *grouper) {
    int status = 0;
    if (grouper->agents && (grouper->sealed || grouper->keeps_bare)) {
        PyObject *group = new_group(grouper);
        status = group ? PyList_Append(grouper->groups, group) : -1;
        Py_XDECREF(group);
    }
    drop_group(grouper);
    return status;
}

static int start_group(Grouper *grouper) {
    if (end_group(grouper) < 0)
        return -1;
    grouper->sealed = 0;
    bool made = (grouper->agents = PyList_New(0)) && (grouper->rules = PyList_New(0)) &&
                (grouper->others = PyList_New(0));
    return made ? 0 : -1;
}

static int append_named(const Grouper *grouper, PyObject *list, PyObject *record) {
    PyObject *named = as_named_tuple(grouper->record_type, record);
    int status = named ? PyList_Append(list, named) : -1;
    Py_XDECREF(named);
    return status;
}

static int seal(Grouper *grouper, PyObject *key) {
    if (!grouper->sealed)
        grouper->sealed = PySet_Contains(grouper->sealed_by, key);
    return grouper->sealed;
}

/* The result is negative after an error. */
static int add(Grouper *grouper, PyObject *record) {
    if (!is_tuple(record, 3))
        return refuse("group() takes records of three items");
    PyObject *key = PyTuple_GET_ITEM(record, 1);
    if (key == grouper->agent) {
        if ((!grouper->agents || grouper->sealed) && start_group(grouper) < 0)
            return -1;
        return append_named(grouper, grouper->agents, record);
    }
    if (!grouper->agents)
        return 0;
    if (key == grouper->disallow || key == grouper->allow)
        return PyList_Append(grouper->rules, record) < 0 ? -1 : seal(grouper, key);
    int ends = PySet_Contains(grouper->ended_by, key);
    if (ends)
        return ends < 0 ? -1 : end_group(grouper);
    if (key == grouper->empty || key == grouper->spaces)
        return 0;
    return append_named(grouper, grouper->others, record) < 0 ? -1 : seal(grouper, key);
}

PyObject *group(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (count != 7 || !PyList_Check(arguments[0]) || !is_tuple(arguments[4], 5) ||
        !PyType_Check(arguments[5]) || !((PyTypeObject *)arguments[5])->tp_new) {
        refuse("group() got an argument of the wrong type");
        return NULL;
    }
    PyObject *records = arguments[0], **keys = PySequence_Fast_ITEMS(arguments[4]);
    Grouper grouper = {
        .sealed_by = arguments[1],
        .ended_by = arguments[2],
        .keeps_bare = arguments[3] == Py_True,
        .agent = keys[0],
        .allow = keys[1],
        .disallow = keys[2],
        .empty = keys[3],
        .spaces = keys[4],
        .group_type = (PyTypeObject *)arguments[5],
        .record_type = arguments[6],
    };
    int status = (grouper.groups = PyList_New(0)) ? 0 : -1;
    for (Py_ssize_t i = 0; status >= 0 && i < PyList_GET_SIZE(records); i++) {
        PyObject *record = Py_NewRef(PyList_GET_ITEM(records, i));
        status = add(&grouper, record);
        Py_DECREF(record);
    }
    if (status < 0 || end_group(&grouper) < 0)
        Py_CLEAR(grouper.groups);
    drop_group(&grouper);
    return grouper.groups;
}

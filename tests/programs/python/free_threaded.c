void _Py_DecRefShared(void) {}

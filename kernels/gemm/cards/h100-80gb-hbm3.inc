Card{"x",{}},

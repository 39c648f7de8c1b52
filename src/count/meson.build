library_sources += files('access.c', 'diagnose.c', 'syscall.c', 'user_read.c')

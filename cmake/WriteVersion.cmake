# Script: writes OUTPUT, which defines version() and git_commit(), only if it would change.

execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                WORKING_DIRECTORY ${SOURCE_DIR} OUTPUT_VARIABLE commit
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit OR NOT EXISTS ${SOURCE_DIR}/.git)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "benchmarks/report/version.h"
const char* tcbench::version() { return "@VERSION@"; }
const char* tcbench::git_commit() { return "@commit@"; }
]])

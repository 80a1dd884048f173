# Sends each llvm-tblgen call of a build to tdforge or, where the tree has changed the action, to the tree's own tool.
#
#   cmake -S llvm -B build -DCMAKE_PROJECT_INCLUDE=/path/to/tdforge.cmake
#
# tdforge is looked for near this file and on the PATH; -DTDFORGE_EXECUTABLE=/path/to/tdforge names another.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.25)

# A build that had tdforge for every call keeps that binary, and gets the tree's own tool back.
if(EXISTS "${LLVM_TABLEGEN}")
  execute_process(COMMAND "${LLVM_TABLEGEN}" --version OUTPUT_VARIABLE tdforge_version ERROR_QUIET)
  if(tdforge_version MATCHES "tdforge")
    set(TDFORGE_EXECUTABLE "${LLVM_TABLEGEN}" CACHE FILEPATH "The tdforge program")
    unset(LLVM_TABLEGEN CACHE)
  endif()
endif()
find_program(TDFORGE_EXECUTABLE tdforge REQUIRED NO_CMAKE_FIND_ROOT_PATH DOC "The tdforge program"
  HINTS "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/../../bin" "${CMAKE_CURRENT_LIST_DIR}/../target/release")

# Sets `out` to the list of the strings in a member of `json`.
function(tdforge_strings out json member)
  set(strings "")
  string(JSON array GET "${json}" ${member})
  string(JSON count LENGTH "${array}")
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    string(JSON item GET "${array}" ${count})
    list(APPEND strings "${item}")
  endwhile()
  set(${out} "${strings}" PARENT_SCOPE)
endfunction()

# For the arguments of tablegen() after the output, sets `tdforge_refusal` to why the call is not for tdforge, if it
# is not, and `tdforge_files` to the files that the answer depends on.
function(tdforge_route)
  cmake_parse_arguments(ARG "" "" "DEPENDS;EXTRA_INCLUDES" ${ARGN})
  get_directory_property(folders INCLUDE_DIRECTORIES)
  set(folders "${CMAKE_CURRENT_SOURCE_DIR}" ${ARG_EXTRA_INCLUDES} ${folders})
  list(TRANSFORM folders PREPEND -I)
  cmake_path(ABSOLUTE_PATH LLVM_TARGET_DEFINITIONS OUTPUT_VARIABLE input)
  execute_process(
    COMMAND "${TDFORGE_EXECUTABLE}" route -- ${ARG_UNPARSED_ARGUMENTS} ${folders} ${LLVM_TABLEGEN_FLAGS} "${input}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    OUTPUT_VARIABLE answer ERROR_VARIABLE errors RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "`${TDFORGE_EXECUTABLE} route` failed (${status}): ${errors}")
  endif()
  string(JSON refusal GET "${answer}" reason)
  tdforge_strings(files "${answer}" files)
  list(FILTER files EXCLUDE REGEX "/CMakeCache\\.txt$")

  # tdforge reads the flags from CMake's cache, which is not written yet.
  tdforge_strings(undefined "${answer}" undefined)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  get_directory_property(options COMPILE_OPTIONS)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  foreach(name IN LISTS undefined)
    if(" ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${definitions} ${options} " MATCHES "[D ;]${name}[= ;]")
      set(refusal "the compiler's flags define `${name}`, which one of the tree's .def files tests")
    endif()
  endforeach()
  set(tdforge_refusal "${refusal}" PARENT_SCOPE)
  set(tdforge_files "${files}" PARENT_SCOPE)
endfunction()

# Puts the choice of a tool before LLVM's tablegen(), which CMake then calls _tablegen().
function(tdforge_wrap_tablegen)
  function(tablegen project output)
    set(tool_project "${project}")
    if(NOT "${${project}_TABLEGEN_PROJECT}" STREQUAL "")
      set(tool_project "${${project}_TABLEGEN_PROJECT}")
    endif()
    if(tool_project MATCHES "^LLVM(_HEADERS)?$")
      tdforge_route(${ARGN})
      if(tdforge_refusal STREQUAL "")
        set(${tool_project}_TABLEGEN_EXE "${TDFORGE_EXECUTABLE}")
        set(${tool_project}_TABLEGEN_TARGET "")
        list(APPEND LLVM_TARGET_DEPENDS ${tdforge_files})
        # An edit of one of these can take the call away from tdforge.
        set_property(GLOBAL APPEND PROPERTY TDFORGE_FILES ${tdforge_files})
        set_property(GLOBAL APPEND PROPERTY TDFORGE_CALLS "${output}")
      else()
        # The tree's tool knows none of tdforge's own flags.
        list(FILTER LLVM_TABLEGEN_FLAGS EXCLUDE REGEX "^--?(llvm=|list-corrections|diagnostic-format=)")
        string(REPLACE ";" "," tdforge_refusal "${tdforge_refusal}")
        set_property(GLOBAL APPEND PROPERTY TDFORGE_REFUSALS "${tdforge_refusal}")
        # A new acceptance can give the call back.
        list(FILTER tdforge_files INCLUDE REGEX "\\.json$")
        set_property(GLOBAL APPEND PROPERTY TDFORGE_FILES ${tdforge_files})
      endif()
      if(CMAKE_GENERATOR MATCHES "Makefiles")
        # LLVM asks only Ninja for a depfile. Its dependencies end the list that it gives add_custom_command().
        list(APPEND LLVM_TABLEGEN_FLAGS -d "${CMAKE_CURRENT_BINARY_DIR}/${output}.d")
        list(APPEND LLVM_TARGET_DEPENDS DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${output}.d")
      endif()
    endif()
    _tablegen(${project} ${output} ${ARGN})
    set(TABLEGEN_OUTPUT ${TABLEGEN_OUTPUT} PARENT_SCOPE)
  endfunction()
endfunction()

# CMake has no hook for the end of a file, but it then sets CMAKE_CURRENT_LIST_DIR back. TableGen.cmake defines
# tablegen() anew each time that it is included.
function(tdforge_watch variable access folder file)
  if(NOT access STREQUAL "MODIFIED_ACCESS")
    return()
  endif()
  get_property(previous GLOBAL PROPERTY TDFORGE_PREVIOUS_FILE)
  get_property(includer GLOBAL PROPERTY TDFORGE_INCLUDER)
  set_property(GLOBAL PROPERTY TDFORGE_PREVIOUS_FILE "${file}")
  if("${includer}" STREQUAL "" AND file MATCHES "/TableGen\\.cmake$")
    set_property(GLOBAL PROPERTY TDFORGE_INCLUDER "${previous}")
  elseif("${includer}" STREQUAL "${file}" AND previous MATCHES "/TableGen\\.cmake$")
    set_property(GLOBAL PROPERTY TDFORGE_INCLUDER "")
    # A file of that name may be another project's, or may guard against a second inclusion.
    file(STRINGS "${previous}" marks REGEX "^ *(include_guard\\(|function\\(tablegen )")
    get_property(seen GLOBAL PROPERTY TDFORGE_SEEN)
    if(marks MATCHES "function" AND NOT (marks MATCHES "include_guard.*function" AND previous IN_LIST seen))
      set_property(GLOBAL APPEND PROPERTY TDFORGE_SEEN "${previous}")
      tdforge_wrap_tablegen()
    endif()
  endif()
endfunction()
variable_watch(CMAKE_CURRENT_LIST_DIR tdforge_watch)

function(tdforge_finish)
  get_property(files GLOBAL PROPERTY TDFORGE_FILES)
  list(REMOVE_DUPLICATES files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${TDFORGE_EXECUTABLE}" ${files})
  get_property(calls GLOBAL PROPERTY TDFORGE_CALLS)
  get_property(refusals GLOBAL PROPERTY TDFORGE_REFUSALS)
  list(LENGTH calls served)
  list(LENGTH refusals refused)
  message(STATUS "tdforge takes ${served} TableGen calls, and leaves ${refused} to the tree's own tool")
  list(REMOVE_DUPLICATES refusals)
  foreach(refusal IN LISTS refusals)
    message(STATUS "  ${refusal}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL tdforge_finish)

#include "import/check_faults.h"

#define ERROR true
#define WARNING false

const struct jp_fault_text jp_fault_texts[JP_FAULTS] = {
    [JP_FAULT_EMPTY] = {ERROR, "the file is empty", "No code gets a name.",
                        "If it is your JIT's, write each entry as it is made: a buffer is lost "
                        "when the process is killed."},
    [JP_FAULT_HEADER_CUT] = {ERROR, "the header is cut short",
                             "No reader gets anything from the file.",
                             "Write all 40 bytes of the header at once."},
    [JP_FAULT_VERSION] =
        {ERROR, "the version is not 1",
         "perf refuses the whole file, although its specification calls itself version 2.",
         "Write version 1."},
    [JP_FAULT_HEADER_SIZE] =
        {ERROR, "the header's size is not 40",
         "samply refuses a smaller one, and with a larger one perf 6.1 loses every record.",
         "Write a header of 40 bytes, and 40 as its total_size."},
    [JP_FAULT_FLAGS] = {ERROR, "the header has unknown flags", "perf refuses the whole file.",
                        "Write flags of 0."},
    [JP_FAULT_FILE_NAME] = {WARNING, "the file is not called jit-PID.dump",
                            "perf ignores it in silence, if that was its name during the run.",
                            "Name it so, with the id of the process that maps it."},
    [JP_FAULT_CORRUPT] =
        {ERROR, "corrupt bytes between records",
         "perf and samply lose every record from there on; jitprof finds the next one.",
         "Write each record with one write() under a lock, and check its total_size. After fork(), "
         "the child must not flush a buffer that it inherited."},
    [JP_FAULT_TORN] =
        {ERROR, "the last record is torn",
         "That record is lost, and with it any that were still in a buffer.",
         "Write each record with one unbuffered write(), so that it survives a kill."},
    [JP_FAULT_ZERO_HOLE] =
        {ERROR, "zeros between records", "perf and samply stop reading there.",
         "Only append, with O_APPEND. Do not pad between records, and do not set space aside."},
    [JP_FAULT_ZERO_TAIL] = {WARNING, "zeros after the last record",
                            "samply, which reads during the run, stalls at them for good.",
                            "Only append. Do not set space aside, nor write through a mapping."},
    [JP_FAULT_EARLY_END] =
        {ERROR, "records follow a CLOSE or an empty record",
         "perf stops reading at either, and samply forgets all code at a CLOSE.",
         "Write CLOSE only at the true end, never from a forked child, or leave it out."},
    [JP_FAULT_UNKNOWN_RECORD] = {WARNING, "a record of unknown type", "Readers skip it.",
                                 "Write only the types 0 to 4."},
    [JP_FAULT_CLOCK] = {ERROR, "a wrong clock",
                        "perf and samply match code to samples by time, and so show bare addresses "
                        "or wrong names.",
                        "Stamp each record with CLOCK_MONOTONIC in nanoseconds, before its code "
                        "first runs, and give perf record -k mono."},
    [JP_FAULT_DOUBTFUL_CLOCK] = {WARNING, "the clock may be wrong",
                                 "samply takes every time for CLOCK_MONOTONIC, and so does perf "
                                 "unless a flag says otherwise.",
                                 "Use CLOCK_MONOTONIC in nanoseconds. To be sure, run jitprof "
                                 "check on the perf.data of the same run."},
    [JP_FAULT_TIME_ORDER] =
        {WARNING, "times go backwards",
         "samply applies records in the order of the file, and names their code late.",
         "Take the time while holding the lock that orders the writes."},
    [JP_FAULT_DUPLICATE_INDEX] =
        {ERROR, "a duplicate code_index",
         "perf inject overwrites the first block, and gives both the later name.",
         "Take each index from one counter for the whole process."},
    [JP_FAULT_LOAD_SIZE] = {ERROR, "a LOAD's size is not that of its name and code",
                            "perf takes the code from the end of the record and samply from after "
                            "the name, so one of them reads the wrong bytes.",
                            "Make total_size exactly 56, plus the name with its NUL, plus "
                            "code_size. Never pad a LOAD."},
    [JP_FAULT_NO_CODE] =
        {WARNING, "a LOAD covers no address", "No sample can get its name.",
         "Leave out empty blocks, and give code_addr the address at which the code runs."},
    [JP_FAULT_LOAD_NAME] = {ERROR, "a name is empty or not UTF-8",
                            "samply shows no name for the block.",
                            "Give each block a name, and replace bytes that are not UTF-8."},
    [JP_FAULT_LOAD_OVERLAP] = {WARNING, "a block overlaps the one just before it",
                               "samply forgets the earlier block, and perf gives its samples to "
                               "the later. That is right only if the earlier was freed.",
                               "Check code_size, which must not reach into the next block."},
    [JP_FAULT_MOVE] = {ERROR, "a MOVE matches no block",
                       "perf finds the block by its code_index and samply by its old address, so "
                       "the moved code loses its name.",
                       "Write the MOVE after its LOAD, with the same code_index and size, and the "
                       "address that the block had until then."},
    [JP_FAULT_STRAY_RECORD] =
        {ERROR, "line or unwind data is not followed by its own LOAD",
         "perf gives it to the next LOAD in the file, whatever its address.",
         "Write DEBUG_INFO, UNWINDING_INFO and their LOAD in that order, with one write()."},
    [JP_FAULT_LINES_GARBLED] =
        {ERROR, "a line table is corrupt: its file names or its count are garbage",
         "perf and samply misread the entries, and show wrong lines or none.",
         "End each entry's file name with one NUL, keep it alive until it is written, and count "
         "the entries exactly."},
    [JP_FAULT_LINES_SHIFTED] = {ERROR, "a line table is shifted by 0x40",
                                "Only perf from before 2020 needed that. Later versions and samply "
                                "show each line 64 bytes late.",
                                "Write the true addresses."},
    [JP_FAULT_LINES_OUTSIDE] =
        {ERROR, "a line table points outside its code", "The block has wrong lines or none.",
         "Give each entry an absolute address, from code_addr to code_addr + code_size."},
    [JP_FAULT_LINES_DESCENDING] = {ERROR, "a line table's addresses descend",
                                   "perf writes a broken line program for the block.",
                                   "Sort the entries by address."},
    [JP_FAULT_LINES_OPEN_END] =
        {WARNING, "a line table is unterminated",
         "perf ends the table at its last entry, so the code from there on has no line.",
         "Append an entry at code_addr + code_size."},
    [JP_FAULT_LINES_DITTO] =
        {WARNING, "a line table has the file name \"\\xff\"",
         "samply and perf 6.1 show that as the name, and not the name before it.",
         "Repeat the file name in each entry."},
    [JP_FAULT_UNWIND_LAYOUT] = {ERROR, "unwind data is not laid out as perf needs",
                                "perf cannot unwind the block, and without a header it applies the "
                                "data to all later blocks.",
                                "Put .eh_frame first and .eh_frame_hdr last, although the "
                                "specification says the opposite, and give both sizes."},
    [JP_FAULT_UNWIND_UNMAPPED] =
        {WARNING, "unwind data has a mapped_size of 0", "perf does not use it.",
         "Set mapped_size to unwind_size, and leave that much room after the code."},
    [JP_FAULT_UNWIND_OVERLAP] =
        {ERROR, "unwind data covers an earlier block",
         "perf maps the data after the code, so the earlier block loses its samples.",
         "Leave mapped_size bytes free after each block, counted from its size rounded up to 8, or "
         "announce the whole region with one LOAD."},
    [JP_FAULT_UNWIND_COVERED] =
        {WARNING, "a block covers the unwind data of an earlier one",
         "Both keep their names, but perf's --call-graph dwarf stops at the earlier block.",
         "If you need that, leave mapped_size bytes free after each block, counted from its size "
         "rounded up to 8."},
    [JP_FAULT_BAD_LINE] = {ERROR, "a line is not \"START SIZE name\"",
                           "Readers skip it, or refuse the whole file.",
                           "Write two hexadecimal numbers and a name that has no newline, with one "
                           "write() to a file opened with O_APPEND."},
    [JP_FAULT_SPACING] = {ERROR, "a line is not spaced as readers expect", "samply drops it.",
                          "Start the line with its address, with no byte order mark, and put "
                          "exactly one space after each number."},
    [JP_FAULT_NULS] = {ERROR, "NUL bytes before or within a line",
                       "perf and samply lose the line or garble its name.",
                       "Open the file with O_APPEND and never truncate it: another JIT in the "
                       "process may be writing to it too."},
    [JP_FAULT_FILLER] = {WARNING, "blank lines, or NUL bytes at the end",
                         "perf and samply skip them, but Parca or blazesym refuses the whole file.",
                         "Only append whole lines."},
    [JP_FAULT_UNENDED_LINE] =
        {ERROR, "the last line is torn, or has no newline",
         "perf drops the name's last byte, and lines that were still in a buffer are lost.",
         "Write each line, newline included, with one unbuffered write()."},
    [JP_FAULT_CARRIAGE_RETURN] = {WARNING, "a line ends with CR LF",
                                  "perf keeps the CR in the name.", "End lines with LF alone."},
    [JP_FAULT_SHORT_NAME] = {ERROR, "a name has fewer than 3 bytes", "perf drops the line.",
                             "Give the name a prefix."},
    [JP_FAULT_ENCODING] = {ERROR, "a line is not UTF-8", "samply ignores the whole file.",
                           "Replace bytes that are not UTF-8."},
    [JP_FAULT_RANGE] = {WARNING, "a range is empty or impossible",
                        "No sample gets its name, or perf stretches it over other code.",
                        "Leave out empty blocks, and give the size, not the end."},
    [JP_FAULT_MAP_OVERLAP] =
        {ERROR, "ranges with different names overlap",
         "A perf map has no times, so perf and samply each pick one name for all samples there, "
         "without a warning.",
         "If addresses are reused, write a jitdump or embed libjitprof; jitprof record also times "
         "the lines of a map. Otherwise check the sizes."},
    [JP_FAULT_EMPTIED] =
        {ERROR, "the map was emptied during the run",
         "perf and samply give the samples from before that to the code that came after.",
         "Only append. jitprof record follows the map as it is written, and keeps every name."},
};

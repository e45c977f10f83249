/* A folder as one input for a fuzzer: for each file this mark, its name, a newline and its bytes.
 */
#ifndef INGOT_PACKED_FOLDER_H
#define INGOT_PACKED_FOLDER_H

#define PACKED_FILE_MARK "\n==> "

#endif

/* An object with too many sections for 16 bits to number. The symbol `last` is in the last of them, and
 * holds the address of `elsewhere` plus 24. */
__asm__(".macro one_section\n"
        ".pushsection .filler.\\@, \"a\"\n"
        ".popsection\n"
        ".endm\n"
        ".rept 66000\n"
        "one_section\n"
        ".endr\n"
        ".pushsection .last, \"aw\"\n"
        ".globl last\n"
        "last: .8byte elsewhere + 24\n"
        ".popsection\n"
        ".globl absolute\n"
        ".set absolute, 7\n");

extern const char last[]; /* C wants one declaration */

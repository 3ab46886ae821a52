/* The ELF reader, on cubins that nvcc made and on an object from the assembler. Run it in fuzz/seeds. */
#include "check.h"

#include "code/cubin_interface.h"
#include "support/file.h"
#include "syntax/elf.h"

#define CUBIN "cubin.cuda13" /* it has the kernel k, and the variables gain and count */

static struct ck_bytes read_file(const char *path)
{
    struct ck_bytes file;
    assert_true(ck_read_file(&arena, path, SIZE_MAX, &file));
    return file;
}

static struct ck_elf open_elf(struct ck_bytes file)
{
    struct ck_elf elf;
    assert_true(ck_elf_open(file, &elf));
    return elf;
}

static size_t size_of(const char *data, size_t size)
{
    struct ck_elf elf;
    ck_elf_open((struct ck_bytes){data, size}, &elf);
    return ck_elf_size(&elf);
}

static uint32_t section_named(struct ck_elf *elf, const char *name)
{
    uint32_t index = 0;
    while (strcmp(ck_elf_section_name(elf, ck_elf_section(elf, index)), name) != 0)
        assert_true(++index < elf->section_count);
    return index;
}

static size_t symbol_named(struct ck_elf *elf, const char *name)
{
    size_t index = 0;
    while (strcmp(ck_elf_symbol_name(elf, ck_elf_symbol(elf, index)), name) != 0)
        assert_true(++index < elf->symbol_count);
    return index;
}

static void put_section(const struct ck_elf *elf, uint32_t index, Elf64_Shdr section)
{
    memcpy((char *)elf->sections.data + index * sizeof section, &section, sizeof section);
}

CASE(a_cubin_gives_its_sections_symbols_and_attributes)
{
    struct ck_elf elf;
    assert_true(ck_elf_open_cubin(read_file(CUBIN), &elf));
    assert_int_equal(elf.section_count, 29);
    assert_int_equal(ck_elf_contents(&elf, ck_elf_section(&elf, section_named(&elf, ".text.k"))).size, 384);
    assert_int_equal(ck_elf_contents(&elf, ck_elf_section(&elf, section_named(&elf, ".nv.global"))).size, 0);
    assert_true(ck_elf_is_kernel(ck_elf_symbol(&elf, symbol_named(&elf, "k"))));
    assert_false(ck_elf_is_kernel(ck_elf_symbol(&elf, symbol_named(&elf, "gain"))));
    assert_int_equal(ck_elf_section(&elf, 29).sh_size, 0);

    struct ck_bytes records = ck_elf_contents(&elf, ck_elf_section(&elf, section_named(&elf, ".nv.info")));
    size_t count = 0;
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute); count++)
        assert_int_equal(ck_elf_attribute_word(attribute, 0), symbol_named(&elf, "k"));
    assert_int_equal(count, 3);
}

CASE(what_is_no_whole_cubin_is_told_apart)
{
    struct ck_elf elf;
    const struct ck_bytes cubin = read_file(CUBIN);
    assert_false(ck_elf_open_cubin(read_file(MANY_SECTIONS), &elf));
    assert_string_equal(cukiln_error_message(), "it is not a cubin");
    assert_false(ck_elf_open_cubin(ck_string_bytes("text"), &elf));
    assert_string_equal(cukiln_error_message(), "it is not a cubin");
    for (size_t size = SELFMAG; size < cubin.size; size++) {
        assert_false(ck_elf_open_cubin((struct ck_bytes){cubin.data, size}, &elf));
        assert_string_equal(cukiln_error_message(), "the cubin is cut short");
    }
}

CASE(a_cubin_among_other_bytes_has_the_size_of_its_file)
{
    const char *const paths[] = {"cubin.cuda12", CUBIN, "cubin.two", "elf.relocatable"};
    for (size_t i = 0; i < CK_COUNT(paths); i++) {
        const struct ck_bytes cubin = read_file(paths[i]);
        const size_t room = 1 << 20; /* enough for the sections that take none to seem to fit */
        char *padded = ck_alloc(&arena, room, 1);
        memcpy(padded, cubin.data, cubin.size);
        assert_int_equal(size_of(padded, room), cubin.size);
        assert_int_equal(size_of(padded, cubin.size - 1), 0);
    }
}

CASE(a_section_after_the_tables_counts_whatever_its_type)
{
    const char *const names[] = {".text.k", ".nv.info.k", ".nv.capmerc.text.k"};
    for (size_t i = 0; i < CK_COUNT(names); i++) {
        const struct ck_bytes cubin = read_file(CUBIN);
        char *longer = ck_alloc(&arena, 2, cubin.size);
        memcpy(longer, cubin.data, cubin.size);
        struct ck_elf elf = open_elf((struct ck_bytes){longer, 2 * cubin.size});
        const uint32_t index = section_named(&elf, names[i]);
        Elf64_Shdr section = ck_elf_section(&elf, index);
        section.sh_offset = cubin.size;
        put_section(&elf, index, section);
        assert_int_equal(ck_elf_size(&elf), cubin.size + section.sh_size);
    }
}

CASE(an_object_may_have_more_sections_than_16_bits_count)
{
    const struct ck_bytes object = read_file(MANY_SECTIONS);
    struct ck_elf elf = open_elf(object);
    const uint32_t last = section_named(&elf, ".last");
    assert_true(last > UINT16_MAX);
    assert_int_equal(ck_elf_symbol_section(&elf, symbol_named(&elf, "last")), last);
    assert_int_equal(ck_elf_symbol_section(&elf, symbol_named(&elf, "absolute")), 0);
    assert_int_equal(ck_elf_size(&elf), object.size);

    struct ck_bytes table = ck_elf_contents(&elf, ck_elf_section(&elf, section_named(&elf, ".rela.last")));
    Elf64_Rela relocation;
    assert_true(ck_elf_next_relocation(&table, &relocation));
    assert_int_equal(ELF64_R_SYM(relocation.r_info), symbol_named(&elf, "elsewhere"));
    assert_int_equal(relocation.r_addend, 24);
    assert_false(ck_elf_next_relocation(&table, &relocation));
}

/* ptxas takes 20 seconds to make so many sections, so a small cubin is given their table instead. */
CASE(a_variable_is_found_through_the_table_of_large_section_numbers)
{
    const struct ck_bytes cubin = read_file(CUBIN);
    struct ck_elf elf = open_elf(cubin);
    const uint32_t spare = section_named(&elf, ".debug_frame");
    Elf64_Shdr table = ck_elf_section(&elf, spare);
    table.sh_type = SHT_SYMTAB_SHNDX;
    table.sh_link = section_named(&elf, ".symtab");
    put_section(&elf, spare, table);

    const size_t index = symbol_named(&elf, "count");
    Elf64_Sym symbol = ck_elf_symbol(&elf, index);
    const uint32_t section = symbol.st_shndx;
    symbol.st_shndx = SHN_XINDEX;
    memcpy((char *)elf.symbols.data + index * sizeof symbol, &symbol, sizeof symbol);
    memcpy((char *)cubin.data + table.sh_offset + index * sizeof section, &section, sizeof section);

    struct ck_cubin_interface interface;
    assert_true(ck_cubin_read_interface(&arena, cubin, &interface));
    assert_int_equal(interface.globals.count, 2);
    assert_string_equal(interface.globals.items[0].name, "count");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cubin_gives_its_sections_symbols_and_attributes),
        cmocka_unit_test(what_is_no_whole_cubin_is_told_apart),
        cmocka_unit_test(a_cubin_among_other_bytes_has_the_size_of_its_file),
        cmocka_unit_test(a_section_after_the_tables_counts_whatever_its_type),
        cmocka_unit_test(an_object_may_have_more_sections_than_16_bits_count),
        cmocka_unit_test(a_variable_is_found_through_the_table_of_large_section_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}

/* What the manual says about the project itself. */
#include "support/command.h"

#define IN_SOURCE "cd '" JP_SOURCE_DIR "' && "

TEST(a_folder_uses_only_those_above_it_in_the_architectures_table)
{
    const char *table = IN_SOURCE "sed -n 's/^| `\\([a-z]*\\)` |.*/\\1/p' docs/architecture.md";
    assert_string_equal(run_ok("%s | sort", table).out, run_ok(IN_SOURCE "ls src").out);
    assert_string_equal(run_ok(IN_SOURCE "allowed=; for folder in $(%s); do allowed+=\"|$folder\"; "
                                         "grep -rE '#include \"[a-z]+/' src/$folder | grep -vE "
                                         "\"\\\"(${allowed:1})/\"; done; true",
                               table)
                            .out,
                        "");
}

TEST(every_link_leads_to_a_file_and_the_readme_lists_every_page)
{
    assert_string_equal(
        run_ok(IN_SOURCE
               "grep -oE '\\]\\([^)#:]+[)#]' *.md docs/*.md | while IFS=: read -r page link; do "
               "test -e \"$(dirname $page)/${link:2:-1}\" || echo $page $link; done")
            .out,
        "");
    assert_string_equal(
        run_ok(IN_SOURCE
               "for page in docs/*.md; do grep -qF \"($page)\" README.md || echo $page; done")
            .out,
        "");
}

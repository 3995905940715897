#include "support/conda.h"
#include "workload.h"

#define PHP                                                          \
    "php -d opcache.enable_cli=1 -d opcache.jit_buffer_size=16M -d " \
    "opcache.file_update_protection=0 "

TEST(cpython_by_python_function_also_in_a_child)
{
    const char *python =
        test_format("%s/bin/python -B " WORKLOADS "/split.py", conda_prefix("python=3.13"));
    assert_60_30_10(record_tidily(DENSE, python), "total", 80);
    assert_60_30_10(report("--guest"), "self", 80);
    assert_60_30_10(record_tidily(DENSE, test_format("%s fork", python)), "total", 80);
}

TEST(java_without_inlining_and_with_a_caveat)
{
    need_program("javac");
    run_ok("javac -d . " WORKLOADS "/Split.java");
    assert_60_30_10(record_tidily(DENSE, "java -XX:-Inline -XX:+PreserveFramePointer Split"),
                    "self", 60);
    assert_true(report_share(report(""), "Interpreter", "total") > 60);
    record_tidily(DENSE, "java Split");
    const char *text = run_ok("jitprof report").out;
    assert_contains(text, "-XX:-Inline");
    assert_contains(text, "only later");
}

TEST(erlang)
{
    need_program("erlc");
    run_ok("erlc " WORKLOADS "/split.erl");
    assert_60_30_10(record_tidily(DENSE, "erl -noshell -s split main"), "self", 40);
    assert_true(report_share(report("--by line"), "split.erl:", "self") > 40);
    run_ok("pid=$(jitprof record -- erl +JPperf dump -noshell -eval 'io:put_chars(os:getpid()), "
           "halt().') && rm /tmp/jit-$pid.dump");
}

TEST(mono)
{
    need_program("mcs");
    run_ok("mcs -out:split.exe " WORKLOADS "/Split.cs");
    assert_60_30_10(record_tidily(DENSE, "mono split.exe"), "self", 70);
}

TEST(php_with_either_compiler_also_in_a_child)
{
    need_program("php");
    assert_60_30_10(record_tidily(DENSE, PHP "-d opcache.jit=tracing " WORKLOADS "/split.php"),
                    "self", 70);
    assert_60_30_10(record_tidily(DENSE, PHP "-d opcache.jit=function " WORKLOADS "/split.php"),
                    "self", 70);
    assert_60_30_10(record_tidily(DENSE, PHP "-d opcache.jit=tracing " WORKLOADS "/split.php fork"),
                    "self", 70);
}

TEST(php_keeps_the_users_own_debug_bits)
{
    need_program("php");
    test_write_file("php.ini", jp_span_of("opcache.jit_debug = 4096\n"));
    assert_string_equal(
        run_ok("jitprof record -- php -c php.ini -r 'echo ini_get(\"opcache.jit_debug\");'").out,
        "4112");
}

TEST(dotnet)
{
    const char *root = test_format("%s/lib/dotnet", conda_prefix("dotnet-sdk=8"));
    run_ok("export DOTNET_ROOT=%s; framework=$(echo $DOTNET_ROOT/shared/Microsoft.NETCore.App/*); "
           "$DOTNET_ROOT/dotnet $DOTNET_ROOT/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize "
           "-out:split.dll "
           "-r:$framework/System.{Private.CoreLib,Runtime,Console}.dll " WORKLOADS "/Split.cs",
           root);
    test_write_file("split.runtimeconfig.json",
                    jp_span_of("{\"runtimeOptions\": {\"framework\": {\"name\": "
                               "\"Microsoft.NETCore.App\", \"version\": \"8.0.0\"}}}"));
    assert_60_30_10(record_tidily(DENSE, test_format("%s/dotnet split.dll", root)), "self", 60);
}

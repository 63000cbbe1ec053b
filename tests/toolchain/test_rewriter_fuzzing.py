"""The rewriter sees a source before g++ has judged it, so it must answer any text with a result or a diagnostic."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from foothill.toolchain import cpu_kernels, frameworks, inference, intrinsics, tokens
from foothill.toolchain.gnu import CompileError
from foothill.toolchain.rewrite import Plan, rewrite
from foothill.toolchain.task_types import Pass
from foothill.toolchain.tokens import Source

# As the preprocessor leaves them, with a space between any two tokens.
DECLARATIONS = [
    "template < class T , int N = 2 > __global__ __vector__ void k ( T x , int , T ... y ) { printf ( \"\" ) ; }",
    "void f ( ) { :: a :: k < int > <<< 1 , 0 , s \n >>> ( 1 ) ; ( * p ) <<< 1 >>> ( ) ; operator <<< T > ( ) ; }",
    "__global__ __mix__ ( 1 , 2 ) __schedmode__ ( 1 ) void m ( __kfc_workspace__ int * w __attribute__ ( ( a ) ) ) { }",
    "__global__ void t ( ) { __foothill_keyed_task_type__ ( 1 , KERNEL_TYPE_AIV_ONLY ) __foothill_tiling_key__ ( 1 ) }",
    "__global__ void d ( ) { __foothill_default_tiling__ ( T ) __foothill_tiling_struct__ t ; Mmad ( ) ; }",
    "namespace n { __foothill_gm__ int v [ 2 ] = { 1 } , w ; extern __foothill_ubuf__ int u [ ] ; }",
    "struct S : B { __foothill_aicore__ void g ( ) { __foothill_ubuf__ int a [ 2 ] { } ; asm ( \"trap\" ) ; } } ;",
    "void c ( ) { p = ( __foothill_ubuf__ int * ) 0 ; reinterpret_cast < __foothill_ubuf__ int * > ( 0 ) ; }",
    "foothill_simt_vf foothill_launch_bounds ( 8 ) void s ( ) { for ( ; ; ) { asc_all ( R\"(<<<\n)\" ) ; } }",
    "extern __global__ __aicpu__ int cpu ( void * ) ; \n#pragma once\n",
]  # fmt: skip
WORDS = sorted({word for each in DECLARATIONS for word in each.split(" ")} | {"", "'", '"', "\\", "核", "\udcff"})


def mutated(declarations, edits):
    words = " \n ".join(declarations).split(" ")
    for place, length, word in edits:
        words[place % len(words) : place % len(words) + length] = [word]
    return " ".join(words)


def source_of(text):
    return Source(f'# 1 "any.asc"\n{text}\n')


def read_in_every_way(text):
    readers = [
        cpu_kernels.rewrite_definitions,
        intrinsics.options_for,
        lambda source: inference.infer(source, source),
        lambda source: frameworks.left_out(source, ""),
        lambda source: rewrite(source, Pass.HOST, Plan(with_launchers=True, separate=True)),
        lambda source: rewrite(source, Pass.VECTOR, Plan(workspace=1, simt=True), ["n::v"]),
    ]
    for read in readers:
        try:
            read(source_of(text))
        except CompileError as error:
            assert re.match(r"any\.asc:[1-9]\d*: error: \S", str(error))


EDITS = st.tuples(st.integers(0, 200), st.integers(0, 4), st.sampled_from(WORDS))


@settings(max_examples=200)
@given(st.builds(mutated, st.lists(st.sampled_from(DECLARATIONS), min_size=1, max_size=3), st.lists(EDITS, max_size=5)))
@example("__global__ void k(int __attribute__) {}")
@example("__global__ void k() { __foothill_keyed_task_type__(1) }")
def test_any_text_is_rewritten_or_refused_at_a_line(text):
    read_in_every_way(text)


@pytest.mark.parametrize("current", Pass)
def test_no_line_moves(current):
    text = "\n".join([*DECLARATIONS, "int last;"]).replace(">>>", "> > >")
    rewritten = rewrite(source_of(text), current, Plan()).text
    assert rewritten.split("\n").index("int last;") == text.count("\n") + 1


def test_limits(monkeypatch):
    def nested(depth):
        return source_of("namespace n {\n" * depth + "__global__ void k() {}" + "}" * depth)

    assert list(inference.infer(nested(255), nested(255))) == ["k"]
    with pytest.raises(CompileError, match=r"any\.asc:257: error: brackets may be nested at most 256 deep"):
        inference.infer(nested(5000), nested(5000))
    with pytest.raises(CompileError, match=r"any\.asc:1024: error: a statement may have at most 1024 of"):
        source_of("__global__\n" * 20_000 + "void k() {}")
    monkeypatch.setattr(tokens, "MAX_TOKENS", 10)
    with pytest.raises(CompileError, match=r"any\.asc:4: .* at most 10 tokens"):
        nested(5)

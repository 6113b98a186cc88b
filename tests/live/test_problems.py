from buildmedic.core.base.locations import state_folder
from support.live import viewing_log

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
LOG = f"""\
/usr/include/c++/12/bits/stl_function.h: In instantiation of ‘bool std::less<_Tp>::operator()’:
a.cc:7:41:   required from here
/usr/include/c++/12/bits/stl_function.h:408:20: error: no match for ‘operator<’ (operand types are \
‘const Key’ and ‘const Key’)
/usr/include/c++/12/bits/stl_tree.h:9:1: error: static assertion failed: follows from that
a.cc:9:3: error: ‘class Table<{", ".join([STRING] * 30)}>’ has no member named ‘sise’; did you \
mean ‘size’?
    9 |   table.sise();
      |         ^~~~
a.cc:2:5: warning: unused variable ‘spare’
make: *** [Makefile:2: a.o] Error 1
"""


def card(view):
    return view.text().partition("╭")[2].partition("╯")[0]


async def test_the_file_of_copied_text_holds_no_secret(tmp_path):
    async with viewing_log(tmp_path, b"a.c:1:1: error: no https://ada:Zq9abcd@x.invalid\n") as view:
        await view.sees("1 error")
        await view.press("y")
        assert "//<redacted>@x.invalid" in (state_folder() / "copied.txt").read_text()


async def test_the_card_the_list_and_copying_share_one_cursor(tmp_path):
    async with viewing_log(tmp_path, LOG.encode()) as view:
        await view.sees("2 errors · 1 warning", "1 of 3", "a.cc:7:41", "Key has no operator<")
        assert "did you mean ‘size’?" in card(view)
        assert "Cause" not in card(view)
        await view.press("e", "y")
        await view.sees("2 of 3", "table.sise();")
        assert "did you mean ‘size’?" in card(view)
        assert "basic_string" not in card(view)
        assert STRING in (state_folder() / "copied.txt").read_text()
        await view.press("P", "j")
        await view.sees("Warning · 3 of 3", "▸ ▲ a.cc:2:5")
        await view.press("g", "x")
        await view.sees("stl_tree.h:9:1")


async def test_e_goes_to_the_warnings_of_a_good_build(tmp_path):
    async with viewing_log(tmp_path, b"a.c:2:5: warning: unused\n[100%] Built target a\n") as view:
        await view.sees("1 warning")
        assert not card(view)
        await view.press("e")
        await view.sees("a.c:2:5  unused")
        await view.press("escape")
        await view.loses("╭")

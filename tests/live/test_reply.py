from support.live import viewing_build

ASKS = 'read -p "Name? " name; read -sp "Password: " word; echo; echo "got $name ${#word}"'


async def test_a_question_opens_a_line_and_a_password_is_not_shown(tmp_path):
    (tmp_path / "ask").write_text(ASKS)
    async with viewing_build(tmp_path, "bash", "ask") as view:
        await view.sees("Name?", "To the build")
        await view.press(*"qd", "enter")
        await view.sees("Password:", "To the build")
        await view.press(*"zyx")
        await view.sees("•••")
        assert "zyx" not in view.text()
        await view.press("enter")
        await view.sees("got qd 3", "PASSED", "q quit")


async def test_escape_gives_the_keys_back_and_i_takes_them_again(tmp_path):
    async with viewing_build(tmp_path, "wc", "-c") as view:
        await view.sees("To the build")
        await view.press("escape", "q")
        await view.sees("still running")
        await view.press("escape")
        await view.sees("Waiting for input", "q quit")
        await view.press("i", *"four", "enter")
        await view.sees("1  four", "To the build")
        await view.press("ctrl+d")
        await view.sees("2  5", "PASSED")

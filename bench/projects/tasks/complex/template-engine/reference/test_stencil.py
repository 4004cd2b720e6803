from stencil import render


def test_loop_with_condition():
    template = "{% for x in xs %}{{ x | upper }}{% if not loop.last %}, {% endif %}{% endfor %}"
    assert render(template, {"xs": ["a", "<"]}) == "A, &lt;"

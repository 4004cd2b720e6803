from types import SimpleNamespace

import pytest
from stencil import TemplateError, render

CONTEXT = {
    "tag": "<b>&'",
    "x": "outer",
    "rows": [[1, 2], [3]],
    "none": [],
    "user": {"items": 7, "pets": [SimpleNamespace(name="Rex", _secret=1)]},
    "code": "{{ x }}",
}
PARTIALS = {"cell": "<{{ x }}>", "self": "{% include self %}", "bad": "\n\n{{ nope }}"}
OUTPUTS = {
    " a { b }\n": " a { b }\n",
    "{{tag}} {{ tag | upper | safe }}": "&lt;b&gt;&amp;&#x27; <B>&'",
    "{{ user.pets.0.name|lower }} {{ user.items }} {{ rows | length }}": "rex 7 2",
    "{{ code }}": "{{ x }}",
    "a{# {{ nope }}\n{% if %} #}b": "ab",
    "{% if none %}1{% elif user.nope %}2{% elif not nope %}3{% else %}4{% endif %}": "3",
    "{%if not x%}{{ nope }}{%else%}{% if none|length %}1{% endif %}2{%endif%}": "2",
    "{% for x in rows %}{% for x in x %}{{ x }}{% endfor %}:{{ loop.index }} {% endfor %}{{ x }}": "12:1 3:2 outer",
    "{% for r in rows %}{{ loop.first }}{{ loop.last }} {% endfor %}": "TrueFalse FalseTrue ",
    "{% for x in none %}never{% endfor %}": "",
    "{% for x in rows.0 %}{% include cell %}{% endfor %}": "<1><2>",
}
FAULTS = {
    "a\n{{ user.pets.5 }}": 2,
    "{# \n #}\n{% for r in nope %}{% endfor %}": 3,
    "{{ user.pets.0._secret }}": 1,
    "{% if none %}\n{{ x | shout }}{% endif %}": 2,
    "{% if none %}\n{% while x %}{% endif %}": 2,
    "\n{% if x %}\n\n": 2,
    "{% if x %}\n{% endfor %}": 2,
    "{% if x %}{% else %}\n{% elif x %}{% endif %}": 2,
    "{% else %}": 1,
    "\n{% include nope %}": 2,
    "{% include bad %}": 3,
    "{% include self %}": 1,
}


@pytest.mark.parametrize("template", OUTPUTS)
def test_output(template):
    context = dict(CONTEXT)
    assert render(template, context, PARTIALS) == OUTPUTS[template]
    assert context == CONTEXT


@pytest.mark.parametrize("template", FAULTS)
def test_fault(template):
    with pytest.raises(TemplateError) as caught:
        render(template, dict(CONTEXT), PARTIALS)
    assert caught.value.line == FAULTS[template]


def test_partials_are_optional():
    assert render("{{ a }}", {"a": 1}) == "1"

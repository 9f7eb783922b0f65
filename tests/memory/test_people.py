"""Names in their forms, and who is meant by one."""

import pytest

from memory.names import Wording, beginnings
from memory.people import Person, answering_to
from memory.search.terms import fold


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Кирилл", "Говорил с Кириллом", True),
        ("Кирилл", "Вчера звонил кириллу", True),
        ("Кирюха", "Был у Кирюхи", True),
        ("Оля", "Позвонить Оле", True),
        ("Лев", "Видел Льва", True),
        ("Пётр", "Письмо от Петра", True),
        ("Алёна", "Ужин с Алёной", True),
        ("мать", "Помог матери", True),
        ("Женя", "Купил жене цветы", False),
        ("Лена", "Мне лень", False),
        ("Александра", "Пришёл Александр", False),
        ("Анна Берг", "Обед с Анной Берг", True),
        ("Anna Berg", "Anna met Berg", False),
        ("Bill", "Bill's car", True),
        ("Bill", "I paid the bill", False),
        ("Kirill", "saw kirill today", True),
        ("study", "She studies law", True),
    ],
)
def test_a_name_is_found_in_its_forms_only(name, text, found):
    assert bool(Wording(text).places([name])) is found
    assert not found or any(start in fold(text) for start in beginnings(name))


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("кирилла", [1, 2]),
        ("Кирюхе", [1]),
        ("мой брат", [1]),
        ("коллега Кирилл", [2]),
        ("коллега", [2]),
        ("Орлов", [2]),
        ("Александра", [4]),
        ("свадьба Кирилла", []),
    ],
)
def test_who_is_meant(asked, meant):
    known = [
        (("Кирилл", "Кирюха", "брат"), "брат"),
        (("Кирилл Орлов",), "коллега"),
        (("Александр",), ""),
        (("Александра",), ""),
    ]
    people = [Person(n, names, relation, "", None, (n,)) for n, (names, relation) in enumerate(known, 1)]
    assert [person.id for person in answering_to(asked, people)] == meant

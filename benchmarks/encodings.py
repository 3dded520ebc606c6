"""How often the reader's one call to a library finds the encoding of a seeded, invented CSV file.

    python -m benchmarks.encodings

A file counts as right if it decodes to the text that was saved.
"""

import random
from collections import Counter
from collections.abc import Iterator

from agent.tables.formats.text import detect_encoding

PLAIN = "Pat Ford,Roy Moss,Eve Lane,Ann Webb,Tom Reed,Max Dunn,Kim Shaw,Joe Pike,Lee Cole,Sam Hill"
WESTERN = (
    "Hélène Roux,Jürgen Möller,José Peña,François Léger,Søren Bråten,João Conceição,Zoë Hart,Café Nord,"
    "Müller GmbH,André Côté,Björn Åkesson,Málaga,Crème fraîche,Große Straße,O’Neill,£5 voucher,€20 credit,"
    "Renée King,São Paulo,Zürich,Nestlé,Gift – boxed,Inés Muñoz,Göteborg"
)
WORDS = {
    "cp1252": WESTERN,
    "cp1250": "Łukasz Wójcik,Kraków,Gdańsk,Małgorzata Żak,Jiří Dvořák,Plzeň,Łódź,Świętokrzyska,Tomáš Černý",
    "cp1251": "Москва,Иван Петров,Казань,Ольга Смирнова,Поставка,Самара,Возврат товара,Мария Белова",
    "cp1253": "Αθήνα,Νίκος Παππάς,Πάτρα,Μαρία Γεωργίου,Θεσσαλονίκη,Επιστροφή,Λάρισα",
    "cp1254": "İstanbul,Ayşe Yılmaz,Muğla,Çağrı Şahin,Eskişehir,Ödeme alındı,Gülşen Doğan",
    "gb18030": "北京分公司,张伟,上海,王芳,绿茶,退货,广州仓库,李娜,深圳门店",
    "cp950": "台北分公司,陳志明,高雄市,林淑芬,烏龍茶,退貨,新竹倉庫,張家豪",
    "cp932": "東京支店,山田太郎,大阪,佐藤花子,りんごジュース,返品,コーヒー,名古屋倉庫",
    "cp949": "서울지점,김민수,부산,이서연,녹차,반품,대구창고,박지훈",
    "utf-8": WESTERN,
    "utf-8-sig": WESTERN,
    "utf-16": WESTERN,
}
# Excel's ordinary Western file is the commonest by far, and the hardest: it has only a few accents.
FILES = dict.fromkeys(WORDS, 20) | {"cp1252": 200}


def files() -> Iterator[tuple[str, str]]:
    chance = random.Random(15)
    for encoding, words in WORDS.items():
        for _ in range(FILES[encoding]):
            own = chance.sample(words.split(","), chance.randint(2, 6))
            rows = chance.choice([10, 40, 120, 500])
            few = words is WESTERN and chance.random() < 0.7
            names = chance.choices(own, k=chance.randint(2, 6) if few else rows)
            names += chance.choices(PLAIN.split(","), k=rows - len(names))
            chance.shuffle(names)
            sign = chance.choice(["", "", "", "£", "€"]) if words is WESTERN else ""
            if sign and chance.random() < 0.5:
                names = chance.choices(PLAIN.split(","), k=rows)
            lines = (
                f"{n},2025-04-{chance.randint(1, 30):02},{sign}{chance.uniform(1, 900):.2f}\r\n"
                for n in names
            )
            yield encoding, "Customer,Date,Amount\r\n" + "".join(lines)


def main() -> None:
    right: Counter[str] = Counter()
    for encoding, text in files():
        saved = text.encode(encoding)
        right[encoding] += saved.decode(detect_encoding(saved), "replace").lstrip("\ufeff") == text
    for encoding, count in FILES.items():
        print(f"{encoding:<10}{right[encoding]:4} of {count}")


if __name__ == "__main__":
    main()

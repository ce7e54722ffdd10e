"""The grammar of values, for every language. patterns.py explains the notation, and languages/en.toml the roles.

FIND_ rules say how far an expression reaches in running speech. READ_ rules take words that are known to be one
value, and so allow more: "Friday 15" is a day, but not in "Friday 15 people".
"""

from dialog_module.arguments.normal.patterns import Patterns

_COUNTS = "!people/unit/currency"
_NO_DAY = f"{_COUNTS} !colon/meridiem/oclock"
_NO_HOUR = f"{_COUNTS} !month"
_ONWARD = "bound:onward !definite/number/ordinal/weekday/month/which/from_today/holiday/a/other"

_AMOUNTS = {
    "WHOLE": ":number | thousands:number separator/dot number:three_digits",
    "DECIMAL": "WHOLE | WHOLE dot/separator/point decimals:digits",
    "MEASURE": """DECIMAL whole? :unit | number:a whole? :unit | :vague :unit | DECIMAL and? :fraction :unit
        | number:number/a :unit and :fraction !way | a? whole? :fraction of? a? :unit""",
    "LENGTH": "MEASURE | MEASURE and? rest:MEASURE",
    "RANGE_START": "between? currency? DECIMAL unit/currency? to/dash/or/and",
    "FIND_DURATION": "LENGTH | vague:limit LENGTH | vague:DECIMAL to/dash/or LENGTH | vague:between DECIMAL and LENGTH",
    "READ_DURATION": """:number | FIND_DURATION | a? whole? :unit | :number :unit+hours minutes:minute
        | vague:RANGE_START LENGTH | vague:number LENGTH""",
    "MONEY": """:currency DECIMAL | DECIMAL :currency | WHOLE :currency and? cents:number cents
        | WHOLE :currency cents:spoken+two_digits !people/unit/currency
        | :currency WHOLE cents:two_digits !people/unit/currency/colon/meridiem""",
    "FIND_PRICE": "MONEY | vague:limit MONEY | vague:between currency? DECIMAL currency? and MONEY",
    "READ_PRICE": """DECIMAL | thousands:number number:three_digits | :number :zero+padded | vague:number two_digits
        | WHOLE :currency cents:number | FIND_PRICE | :currency thousands:number number:three_digits
        | MONEY per? people/unit | vague:RANGE_START MONEY | vague:limit DECIMAL | vague:DECIMAL currency? other
        | vague:number two_digits currency | vague:currency DECIMAL to/dash DECIMAL | vague:number cents""",
    "HEADS": "number:number/a members",
    "FIND_COUNT": """:number :people | :party :number !number/colon/meridiem/oclock/unit
        | HEADS and? more:HEADS | HEADS and? more:HEADS and? most:HEADS | SPEAKER more:OTHERS""",
    "SPEAKER": "number:speaker_and",
    "OTHERS": "number:number/a whole? others/people | number:number/a others people/others",
    "READ_COUNT": """WHOLE | thousands:number number:three_digits | FIND_COUNT | number:group | :party? WHOLE people
        | number:number/a other? other/people | vague:limit/vague number? people? | vague:RANGE_START number people?""",
}
_TIMES = {
    "HOUR": "hour24:padded+hour | :hour",
    "FACE": "HOUR | :named",
    "MINUTE": f":minute {_NO_HOUR} | zero minute:digit | zero zero",
    "SECONDS": "colon minute",
    "DIGITAL": f"""hour24:padded+two_digits colon minute:two_digits SECONDS?
        | hour:number colon minute:two_digits SECONDS?
        | HOUR dot? MINUTE | clock24:clock+padded | :clock | HOUR :oclock minute:minute/digit {_NO_HOUR}""",
    "BY": ":fives+spoken | written:fives | fives:fraction | fives:fraction a hours | minutes:number minutes",
    "RELATIVE": f"""BY :way toward:toward? FACE {_NO_HOUR} | :toward FACE | minutes:half_past HOUR {_NO_HOUR}
        | FACE way:plus BY""",
    "CLOCK": f"""RELATIVE :oclock? | DIGITAL :oclock? | FACE :oclock? {_NO_HOUR} | hour:number :oclock
        | :clock oclock:military""",
    "TIME": "CLOCK :meridiem? :part? | hour:number minute:two_digits? :meridiem",
    "LOOSE_TIME": """TIME | CLOCK :meridiem? in/at/of? part:day_part | CLOCK :meridiem? :occasion
        | :occasion at? about? CLOCK :meridiem? | hour:number about_after :meridiem
        | edge? in/at? part:part/day_part at? about? CLOCK :meridiem? | zero hour24:digit MINUTE military? :meridiem?
        | minutes:number :way FACE :meridiem? part:part/day_part?
        | DIGITAL oclock:military | CLOCK meridiem:a_for_am""",
    "FIND_TIME": f"""TIME | TIME vague:zone | bound:bound/strict/until about? end:TIME
        | from? end:TIME bound:bound_after | from end:TIME {_ONWARD}
        | :between about? first:TIME and about? last:TIME | :from? first:TIME to/dash about? last:TIME""",
    "READ_TIME": """FIND_TIME | LOOSE_TIME | bound:bound/strict/until/by at? about? end:LOOSE_TIME
        | edge? in? alone:part/day_part
        | between/from? first:LOOSE_TIME and/to/dash last:LOOSE_TIME | between first:TIME last:TIME
        | alone:part/day_part FIND_TIME | vague:bound/strict occasion/day_part | vague:edge TIME""",
}
_DATES = {
    "WEEKS": "weeks:which weeks | weeks weeks:which_after",
    "MONTHS": "months:which months | months months:which_after | month_step:following months",
    "YEARS": "years:which years | years years:which_after",
    "YEAR": f"""comma/dash? of/in? :year {_NO_DAY} | :century+spoken short_year:two_digits+spoken {_NO_DAY}
        | of/in? YEARS""",
    "MONTH": ":month YEAR? | month_which:which :month | MONTHS",
    "SOME_MONTH": "MONTH | this_month:months+definite !direction",
    "NTH": f"day:ordinal !option/unit/weekend/fraction | :day+definite {_NO_DAY} !number",
    "CALENDAR": f"""day:ordinal of/in? MONTH | :day dash? of? :month !ordinal YEAR? | :day of MONTHS
        | :month dash? day:ordinal YEAR? | :month dash? :day {_NO_DAY} YEAR? | which :month NTH
        | day:ordinal of this_month:months+definite !direction | MONTHS on NTH
        | day:ordinal month:ordinal_month YEAR? | NUMERIC""",
    "NUMERIC": """:year dash/slash/dot month:number dash/slash/dot day:number | one:number :slash two:number
        | one:number :dot two:number dot year:year/two_digits | one:day+definite :dot two:day
        | one:number slash/dash two:number slash/dash year:year/two_digits""",
    "WEEKDAY": """:weekday | :which :weekday | :weekday which:which_after | :weekday day_part? of/in? WEEKS
        | WEEKS on? :weekday | :weekday weeks+definite step:direction that? | :weekday of/in? step:following weeks""",
    "DAY": """:from_today | WEEKDAY | CALENDAR | NTH | WEEKDAY on? CALENDAR | WEEKDAY NTH | :holiday | :weekly
        | nth:ordinal/nth :weekday of/in? SOME_MONTH | nth:ordinal :weekday | nth:nth days of/in SOME_MONTH""",
    "STEP": "length:LENGTH | day:days/nights | :weekday+definite",
    "SHIFTED": """STEP :direction base:DAY | length:LENGTH from base:DAY | length:LENGTH on base:WEEKDAY
        | length:LENGTH from now | length:WEEKS_LONG base:FROM_TODAY | base:DAY :in length:LENGTH
        | in length:LENGTH on? week_day:weekday
        | times:number weekday:weekly from now
        | in length:LENGTH | length:LENGTH :ago | ago:ago_before length:LENGTH
        | STEP :direction that | :weekday :direction that | STEP :direction !hour/named/about/fraction/toward/definite
        | STEP direction vague:other+definite | direction:following day:days/nights | direction:following :weekday
        | :weekday+definite direction:following !unit/weekday/that
        | next:which day:days | base:BARE_DAY length:A_WEEK""",
    "WEEKS_LONG": "number:number/a unit:unit+weeks/unit+fortnights",
    "BARE_DAY": ":from_today | :weekday",
    "A_WEEK": ":unit+weeks !of/number/direction/which_after",
    "FROM_TODAY": ":from_today",
    "POINT": "DAY | shifted:SHIFTED",
    "PERIOD": """WEEKS | MONTH | YEARS | :which? :weekend | :weekend which:which_after | :weekend of? WEEKS
        | :weekend of/from of:POINT | week:weeks of/from of:POINT | weeks+definite step:direction that?
        | step:following weeks | vague:ordinal/nth weeks/weekend/fraction of/in? MONTH
        | vague:ordinal/nth MONTH weeks/weekend
        | vague:weeks+definite direction other+definite/holiday""",
    "END": "POINT | :day",
    "FIND_DATE": f"""POINT day_part/weekday_part? | period:PERIOD | :edge of/in? period:PERIOD
        | :bound :edge? end:WITHIN | :strict :edge? end:WITHIN | from? end:POINT bound:bound_after
        | from end:POINT {_ONWARD}
        | between first:END and last:END | :from? first:END to/dash last:POINT | :from first:POINT to/dash last:END""",
    "WITHIN": "POINT | period:PERIOD",
    "LOOSE_NUMERIC": """one:number :dot/slash/dash? two:number | :year month:number day:number | :eight_digits
        | one:number :dot/slash/dash? two:number dot/slash/dash/comma? year:year/two_digits
        | :year :month dash? day:number | CALENDAR dash/comma? year:two_digits""",
    "READ_DATE": """FIND_DATE | weekday? LOOSE_NUMERIC | day:number | WEEKDAY :day | POINT part/day_part
        | part/day_part of/on? POINT | near:from_today day_part? POINT | POINT near:from_today
        | edge/which :from_today | CALENDAR weekday | CALENDAR :century short_year:two_digits
        | :until/by end:WITHIN | first:END listed:and/comma last:END | first:END listed_last:POINT
        | day:number dot? MONTH | MONTHS NTH
        | :month day:number | vague:edge of? weeks/months/years | vague:weekday in? MONTH | vague:weekend+definite
        | edge? WITHIN vague:to/dash/and edge? WITHIN | vague:ordinal/nth weeks/weekend""",
}
GRAMMAR = Patterns(_AMOUNTS | _TIMES | _DATES)

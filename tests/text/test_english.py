"""Each line has what is said and, if that differs, what is written."""

import time

import pytest

from tests.text.writing import written


def cases(table):
    rows = [[side.strip() for side in line.split("|")] for line in table.strip().splitlines()]
    return pytest.mark.parametrize(("said", "text"), [(row[0], row[-1]) for row in rows])


@cases("""
    twenty five dollars and five cents | $25.05
    one dollar | $1
    a thousand euros | €1,000
    twelve hundred and fifty dollars | $1,250
    twelve thousand five hundred dollars a year | $12,500 a year
    one point five million dollars | $1.5 million
    two and a half million dollars | $2.5 million
    five dollars fifty each | $5.50 each
    ten dollars twenty years ago | $10 20 years ago
    three million people | 3 million people
    one million two hundred thousand people | 1,200,000 people
    her fifteenth book has forty two thousand words | her 15th book has 42,000 words
    it weighs twelve pounds | it weighs 12 pounds
    it costs twelve pounds | it costs £12
    three pounds and ten pence | £3.10
    we sold twelve pounds of tea | we sold 12 pounds of tea
    five percent or two point five per cent | 5% or 2.5%
    twelve and a half percent | 12.5%
    one oh one point five | 101.5
    oh point oh five | 0.05
    five mm | 5 mm
    a three eighths inch bolt | a 3/8 inch bolt
    two and three quarters inches | 2.75 inches
    two fifteen inch laptops | two 15 inch laptops
    two twenty dollar tickets | two $20 tickets
    a nine year old | a 9-year-old
    seven out of ten | 7 out of 10
    a few hundred dollars
    several thousand two hundred dollars
    half a million dollars
    a quarter of a million dollars
    a hundred dollar bill
    twenty five dollar bills
    nineteen ninety nine dollars
    it costs two forty five
    it sells at two forty five
    it is nineteen ninety nine
    up by point five percent
    take two fifty milligrams
    twelve and a half years
    a million and a half dollars
    twenty odd thousand dollars
    a dollar fifty
    that comes to nineteen fifty
    eleven twelfths
    one hundredth of it
    a thirty second delay
    the thirty second delay
    we sold twenty first class tickets
    twenty thirty people
    two thousand, five hundred dollars
""")
def test_amounts(said, text):
    assert written(said) == text


@cases("""
    between two hundred and three hundred people | between 200 and 300 people
    between two hundred and fifty and three hundred | between 250 and 300
    between one hundred and five and two hundred | between 105 and 200
    between a hundred and a thousand and twenty | between 100 and 1020
    two hundred and three hundred | 200 and 300
    between five and twenty | between 5 and 20
    five to fifteen percent | 5 to 15%
    from twenty to fifty dollars | from $20 to $50
    from two million to three million euros | from €2 million to €3 million
    between two and three million dollars | between 2 and 3 million dollars
    raise item two to fifty dollars | raise item 2 to 50 dollars
    from nine to five thirty PM | from 9 to 5:30 PM
    twenty, five, thirty, one hundred, and six | 20, five, 30, 100, and six
    two or three hundred dollars
    two or three hundred million
    one point five to two thousand
    between ten and twenty thousand
    two hundred three hundred
    five and twenty years
    ten to six
    twenty past three
""")
def test_ranges_and_neighbours(said, text):
    assert written(said) == text


@cases("""
    at three oh five | at 3:05
    it is now four thirty seven | it is now 4:37
    nine thirty a m or seven pm | 9:30 AM or 7 PM
    at nine a.m. on Friday | at 9 AM on Friday
    at seven P. M. or so | at 7 PM or so
    by six o'clock | by 6 o'clock
    prices fell to day | prices fell today
    it varies from day to day
    dusk turned to night
    our R and D team writes C plus plus | our R&D team writes C++
    call me at fourteen thirty | call me at 14:30
    the meeting moved to two fifteen | the meeting moved to 2:15
    eight forty in the morning | 8:40 in the morning
    march third twenty twenty four | March 3rd, 2024
    born on march third, twenty twenty four | born on March 3rd, 2024
    on june five nineteen ninety nine | on June 5, 1999
    on may first | on May 1st
    May twenty second | May 22nd
    the twenty first of june nineteen oh five | the 21st of June 1905
    in the nineteen eighties | in the 1980s
    in fourteen ninety two | in 1492
    we sold it in nineteen ninety nine | we sold it in 1999
    twenty twenty four was good | 2024 was good
    in March three people left
    you may first ask
    it went from one twenty to one forty
    the price rose by two fifty
    it is three oh five
    at twelve fifty a share
    after two fifty steps
    which one am I
""")
def test_times_and_dates(said, text):
    assert written(said) == text


@cases("""
    one eight hundred five five five oh one nine nine | 1-800-555-0199
    Call one-eight hundred-five five five-O one nine nine. | Call 1-800-555-0199.
    four one five, five five five, oh one three two | 415-555-0132
    call five five five oh one double two | call 555-0122
    my number is two one two five five five twelve hundred | my number is 212-555-1200
    the account number is four one five five five five oh one three two | the account number is 4155550132
    one two three four five | 12345
    one twenty three Main Street | 123 Main Street
    at one twenty three main street | at 123 main street
    I live at five Elm Road | I live at 5 Elm Road
    on Forty Second Street, apartment four B | on 42nd Street, apartment 4B
    see page five | see page 5
    in room two oh four | in room 204
    version two point one point three | version 2.1.3
    Python three point eleven | Python 3.11
    one nine two dot zero dot two dot one | 192.0.2.1
    one ninety two. Dot one sixty eight dot one dot ten | 192.168.1.10
    one twenty over eighty | 120 over 80
    Q three | Q3
    plus four four two oh seven nine four six oh nine five eight | +442079460958
    one, two, three
    two hundred, three hundred, four thousand | 200, 300, 4000
    three point five four point two
    a one way street
    in the dining room one evening
""")
def test_numbers_that_name_things(said, text):
    assert written(said) == text


@cases("""
    sales at example dot org | sales@example.org
    Send it to sales at example. Org. | Send it to sales@example.org.
    Send it to Anna at example.org, please. | Send it to anna@example.org, please.
    write to me at john dot smith at example dot co dot uk | write to me at john.smith@example.co.uk
    Ask John.smith at example.com or Ann | Ask john.smith@example.com or Ann
    The details are at example.com/slash pricing. | The details are at example.com/pricing.
    email us at example dot com | email us at example.com
    ask the team at example dot com | ask the team at example.com
    buy tickets at example dot com | buy tickets at example.com
    w w w dot example dot org slash a b c | www.example.org/abc
    https colon slash slash example.org slash docs | https://example.org/docs
    config dot yaml | config.yaml
    open report underscore final dot p d f | open report_final.pdf
    We use Node.js here.
    the dot com years
    a big dot com company
    a red dot in the sky
    I sent it. JSON is next.
""")
def test_addresses(said, text):
    assert written(said) == text


@cases("""
    the P D F | the PDF
    c f o | CFO
    the P. D. F. is here | the PDF is here
    Send the P.D.F. Then wait. | Send the PDF. Then wait.
    the pdf | the PDF
    a C T scan | a CT scan
    a c t scan | a CT scan
    the C F O I met | the CFO I met
    an a p i key for I B M | an API key for IBM
    a b c | ABC
    J. R. R. Tolkien
    Take plan A. I agree.
    A, B, C
    a B a C and a D
    am I a fool
    it's a I don't know
    vitamin D three times a day
""")
def test_letters(said, text):
    assert written(said) == text


@cases("""
    um i think uh mister hale came on monday | I think Mr. hale came on Monday
    mm, it is a few mm wide | it is a few mm wide
    We went to the ER.
    Uh-huh, mm-hmm.
    uh oh
""")
def test_fillers_go_unless_they_mean_something(said, text):
    assert written(said) == text


@cases("""
    no one knows
    one of them
    wait a second
    hundreds of people and a million reasons
    two or three
    oh no
    oh oh oh oh no
    at one point we left
    at one point two of them left
    one by one
    fifty fifty
    twenty four seven
    two thirds of us
    screened for colon cancer
""")
def test_prose_is_left_alone(said, text):
    assert written(said) == text


@cases("""
    Ask doctor Smith to-morrow. | Ask Dr. Smith tomorrow.
    I see my doctor Monday.
""")
def test_words_with_one_spelling(said, text):
    assert written(said) == text


@pytest.mark.parametrize("phrase", ["five", "one hundred and", "ten to", "b", "b.", "x dot", "one,", "oh", "um"])
def test_time_is_linear(phrase):
    def seconds(count):
        began = time.process_time()
        written(" ".join([phrase] * count))
        return time.process_time() - began

    assert seconds(2000) < 40 * seconds(200) + 0.05

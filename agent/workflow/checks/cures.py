"""What to tell the model after an error, by a pattern in "Type: message". The first that matches counts.

These are our own words, so they are safe at every privacy level.
"""

PYTHON = {
    r"FileNotFoundError|URLError|PermissionError": "The data is already in `df`: start from `df`.",
    r"ModuleNotFound": "Use only pandas, numpy, scipy, statsmodels, sklearn, matplotlib and seaborn.",
    r"name 'stats' is not|name 'scipy' is not": "Begin with: import scipy; from scipy import stats",
    r"NameError": "Import or define every name before using it. The data is in `df`.",
    r"SyntaxError|IndentationError": "Write short, complete Python statements.",
    r"attribute 'append'": "Combine tables with pd.concat([a, b]).",
    r"attribute 'applymap'": "Use DataFrame.map.",
    r"attribute 'iteritems'": "Use .items().",
    r"fillna.*'method'": "Use .ffill() or .bfill().",
    r"infer_datetime_format|invalid error value": "Call it with the column alone, or with errors='coerce'.",
    r"np\.NaN|attribute 'NaN'": "Write np.nan.",
    r"attribute 'trapz'": "Use np.trapezoid.",
    r"[Ff]requency|no longer supported|for Period": (
        "resample takes 'ME', 'QE', 'YE', 'h' or 'min'; to_period takes 'M', 'Q' or 'Y'."
    ),
    r"Only valid with DatetimeIndex": "Group by the date column's .dt.to_period('M').",
    r"ChainedAssignment": "Assign in one step: df['a'] = df['a'].fillna(0), or df.loc[mask, 'a'] = value.",
    r"Invalid value .* for dtype": "Convert the column with .astype(float) before storing in it.",
    r"truth value of a DataFrame|not 'DataFrame'|to DataFrame.__format__": (
        "That is a table: take its single value with .iloc[0, 0]."
    ),
    r"truth value of a|Cannot perform 'r?(and|or)_'": "Combine tests as (a) & (b), each in brackets.",
    r"only use \.dt accessor": "Convert the column with pd.to_datetime first.",
    r"only use \.str accessor": "That column is not text: use it as it is.",
    r"non-finite values|NaN to integer|contains NaN": "Drop missing values first, with .dropna().",
    r"could not convert string|reduction|agg function failed|dtype 'str'|Could not convert": (
        "Calculate on numbers only. Turn text into numbers with pd.to_numeric(column, errors='coerce')."
    ),
    r"Invalid comparison": "Compare dates with text such as '2020-01-31', or use .dt.year and .dt.month.",
    r"KeyError: -?\d+$": "Take an item by position with .iloc[0].",
    r"empty sequence|out-of-bounds|out of bounds|division by zero": (
        "Filter only on what the question names, with values spelt as in the table."
    ),
    r"'(numpy\.\w+|float|int|str)' object|invalid index to scalar": (
        "That is already a single value: assign it to `result` as it is."
    ),
}
SQL = {
    r"must appear in the GROUP BY": (
        "Put each column of SELECT and ORDER BY either in GROUP BY or in an aggregate. "
        "For the row with the highest x, write ORDER BY x DESC LIMIT 1."
    ),
    r"WHERE clause cannot contain aggregates": (
        "Compare with a subquery, as in WHERE x > (SELECT avg(x) FROM df), or test groups with HAVING."
    ),
    r"cannot contain window": "Test a window function with QUALIFY.",
    r"GROUP BY clause cannot contain": "Group by plain columns only.",
    r"cannot be nested": "Take two steps: SELECT max(n) FROM (SELECT count(*) AS n FROM df GROUP BY x).",
    r"More than one row returned": "Compare with IN (SELECT …), or end the subquery with LIMIT 1.",
    r"Subquery returns \d+ columns": "Select one column in the subquery.",
    r"Ambiguous reference": 'Put the table before the column: a."x".',
    r"Referenced table": "Give each table an alias in FROM, and use only those aliases.",
    r"Overflow|Out of Range": 'Calculate with "x"::DOUBLE.',
    r"(date|timestamp) field|-> (DATE|TIMESTAMP)|(compare|types).*\b(DATE|TIMESTAMP)": (
        'Compare dates with whole dates such as DATE \'2020-01-31\', or use year("x") and month("x").'
    ),
    r"format specifier|types '(year|month|quarter|day|date_|strftime)\w*\(.*VARCHAR": (
        "That column is text: read it with try_strptime(\"x\", ['%Y-%m-%d', '%d/%m/%Y']), in its own formats."
    ),
    r"types '!?~~|types '(lower|upper|trim|contains|length|replace|regexp_\w+)\(": (
        'That column is not text: compare it as it is, or write "x"::VARCHAR.'
    ),
    r"Could not convert string|(compare|types|mix).*VARCHAR": (
        "Compare text with text in single quotes, and numbers with numbers. "
        'To calculate with text, write TRY_CAST("x" AS DOUBLE).'
    ),
    r"Function with name": (
        "Use DuckDB's functions, such as median, quantile_cont, stddev, corr, year, date_trunc, date_diff, "
        "strftime, string_split and unnest."
    ),
    r'near "(?i:union|intersect|except)"': "Put each SELECT of a UNION in brackets.",
    r"Parser": "Write one SELECT: names in double quotes, text in single quotes, and LIMIT at the end.",
}

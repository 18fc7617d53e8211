"""Linear regions in exact rational arithmetic: slow, and sharing nothing with the real one."""

from fractions import Fraction


def exact_regions(weights, biases, half_width=1, slope=0):
    """A dict from each activation pattern to its polygon."""
    h, slope = Fraction(half_width), Fraction(slope)
    cells = [([(-h, -h), (h, -h), (h, h), (-h, h)], (), [(1, 0, 0), (0, 1, 0)])]
    for W, b in zip(weights, biases, strict=True):
        rows = [[Fraction(float(w)) for w in row] for row in W]
        finer = []
        for polygon, pattern, inputs in cells:
            lines = [
                combine(row, inputs, Fraction(float(c))) for row, c in zip(rows, b, strict=True)
            ]
            for part, signs in split(polygon, lines):
                outputs = [
                    line if on else tuple(slope * v for v in line)
                    for line, on in zip(lines, signs, strict=True)
                ]
                finer.append((part, pattern + signs, outputs))
        cells = finer
    return {pattern: polygon for polygon, pattern, _ in cells}


def combine(row, inputs, bias):
    a, b, c = (sum(w * line[k] for w, line in zip(row, inputs, strict=True)) for k in range(3))
    return a, b, c + bias


def split(polygon, lines):
    parts = [(polygon, ())]
    for a, b, c in lines:
        finer = []
        for part, signs in parts:
            values = [a * x + b * y + c for x, y in part]
            if min(values) < 0 < max(values):
                finer.append((above(part, values), (*signs, True)))
                finer.append((above(part, [-v for v in values]), (*signs, False)))
            else:
                finer.append((part, (*signs, max(values) > 0)))
        parts = finer
    return parts


def above(polygon, values):
    kept = []
    for k, (point, value) in enumerate(zip(polygon, values, strict=True)):
        last, before = polygon[k - 1], values[k - 1]
        if before * value < 0:
            kept.append(
                tuple(
                    (p * before - q * value) / (before - value)
                    for p, q in zip(point, last, strict=True)
                )
            )
        if value >= 0:
            kept.append(point)
    return kept


def area(polygon):
    return (
        sum(polygon[k - 1][0] * y - x * polygon[k - 1][1] for k, (x, y) in enumerate(polygon)) / 2
    )

"""Scores answers to "may this 8-bit function be rewritten as that one?" by trying every input.

Reads JSON lines of {"item": {"source_ir", "target_ir"}, "candidate": {"verdict", "x", "y"}} and
prints {"score": 0 or 1} for each. VALID is right when the target refines the source on all 65,536
inputs. INVALID is right only with a witness: an x and y, from -128 to 127, where it does not.

The functions are straight-line LLVM IR over two i8 arguments. Anything else stops the checker,
since a guess at what it means would be a wrong score.
"""

import json
import operator
import re
import sys
from collections import Counter
from functools import lru_cache, partial
from itertools import product

POISON, UB = "poison", "undefined behaviour"
SIGNED = [*range(128), *range(-128, 0)]  # what each bit pattern means as a signed byte
POINTS = list(product(range(-128, 128), repeat=2))
INPUTS = [x for x, _ in POINTS], [y for _, y in POINTS]

DIVISIONS = ("udiv", "sdiv", "urem", "srem")
OPERATORS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "shl": operator.lshift,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nsw", "nuw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys(("urem", "srem", "and", "or", "xor"), ()),
}

OPERAND = r"(%[\w.]+|-?\d+)"
HEADER = re.compile(r"define i8 @[\w.]+\(i8 (%[\w.]+), ?i8 (%[\w.]+)\) ?\{")
INSTRUCTION = re.compile(rf"(%[\w.]+) = (\w+)((?: \w+)*) i8 {OPERAND}, ?{OPERAND}")
RETURN = re.compile(rf"ret i8 {OPERAND}")


def instruction(opcode, flags):
    """The function of two operands, each a signed byte or POISON, that an instruction computes."""
    if opcode in DIVISIONS:
        return partial(divide, opcode[0] == "s", opcode.endswith("div"), "exact" in flags)
    if opcode in ("lshr", "ashr"):
        return partial(shift_right, opcode == "ashr", "exact" in flags)
    return partial(wrap, OPERATORS[opcode], "nsw" in flags, "nuw" in flags)


def wrap(compute, nsw, nuw, a, b):
    if a is POISON or b is POISON or (compute is operator.lshift and not 0 <= b < 8):
        return POISON
    result = compute(a, b)
    if (nsw and not -128 <= result < 128) or (nuw and not 0 <= compute(a % 256, b % 256) < 256):
        return POISON
    return SIGNED[result % 256]


def shift_right(is_signed, exact, a, b):
    if a is POISON or b is POISON or not 0 <= b < 8 or (exact and a % (1 << b)):
        return POISON
    return a >> b if is_signed else SIGNED[a % 256 >> b]


def divide(is_signed, wants_quotient, exact, a, b):
    # A poison dividend could be -128, so dividing it by -1 may overflow too.
    if b == 0 or b is POISON or (is_signed and b == -1 and a in (-128, POISON)):
        return UB
    if a is POISON:
        return POISON
    if not is_signed:
        a, b = a % 256, b % 256
    quotient = int(a / b)
    remainder = a - quotient * b
    if exact and remainder:
        return POISON
    return SIGNED[(quotient if wants_quotient else remainder) % 256]


def parse(ir):
    """The argument names, the instructions, and the operand returned."""
    lines = [" ".join(line.partition(";")[0].split()) for line in ir.splitlines()]
    lines = [line for line in lines if line and not line.endswith(":")]
    if len(lines) < 3 or lines[-1] != "}":
        raise ValueError("the IR must be one whole function")
    header, returned = HEADER.fullmatch(lines[0]), RETURN.fullmatch(lines[-2])
    if not header or not returned:
        raise ValueError("the function must take two i8 arguments and end by returning an i8")
    instructions = []
    for line in lines[1:-2]:
        match = INSTRUCTION.fullmatch(line)
        if not match or match[2] not in FLAGS or set(match[3].split()) - set(FLAGS[match[2]]):
            raise ValueError(f"unsupported instruction: {line}")
        instructions.append((match[1], match[2], match[3].split(), match[4], match[5]))
    return header.groups(), instructions, returned[1]


@lru_cache(maxsize=64)
def outcomes(ir, keep_flags=True):
    """What the function gives at each of POINTS: a signed byte, POISON or UB."""
    arguments, instructions, returned = parse(ir)
    registers = dict(zip(arguments, INPUTS, strict=True))

    def column(operand):
        if not operand.startswith("%"):
            return [SIGNED[int(operand) % 256]] * len(POINTS)
        if operand not in registers:
            raise ValueError(f"{operand} is used before it is defined")
        return registers[operand]

    undefined = set()
    for name, opcode, flags, left, right in instructions:
        compute = instruction(opcode, flags if keep_flags else ())
        values = list(map(compute, column(left), column(right)))
        if opcode in DIVISIONS and UB in values:  # it takes effect even if the result is unused
            undefined.update(at for at, value in enumerate(values) if value == UB)
            values = [POISON if value == UB else value for value in values]
        registers[name] = values
    results = list(column(returned))
    for at in undefined:
        results[at] = UB
    return results


def failures(item, keep_flags=True):
    """Each point where the target does not refine the source, with why: POISON, UB or "value"."""
    source, target = (outcomes(item[side], keep_flags) for side in ("source_ir", "target_ir"))
    return {
        point: after if after in (POISON, UB) else "value"
        for point, before, after in zip(POINTS, source, target, strict=True)
        if before != after and before != UB and (before != POISON or after == UB)
    }


def whole_number(value):
    """A table gives numbers as text, and a spreadsheet may add ".0"."""
    match = re.fullmatch(r"([+-]?[0-9]{1,9})(\.0*)?", str(value).strip())
    return int(match[1]) if match else None


def score(failing, candidate):
    verdict = str(candidate.get("verdict")).strip().upper()
    if verdict == "VALID":
        return not failing
    witness = whole_number(candidate.get("x")), whole_number(candidate.get("y"))
    return verdict == "INVALID" and witness in failing


def main():
    for line in sys.stdin:
        request = json.loads(line)
        try:
            failing = failures(request["item"])
        except KeyError as error:
            sys.exit(f"the item has no field {error}")
        except ValueError as error:
            sys.exit(f"cannot check the item: {error}")
        right = score(failing, request["candidate"])
        print(json.dumps({"score": int(right), "failures": Counter(failing.values())}), flush=True)


if __name__ == "__main__":
    main()

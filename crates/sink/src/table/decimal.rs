//! Numbers as their digits, so that none passes through a float.

/// `digits` times ten to the `exponent`, with no zero at either end of the digits.
#[derive(Debug, PartialEq)]
pub struct Decimal<'a> {
    negative: bool,
    /// Those before the point, and those after it.
    digits: [&'a str; 2],
    exponent: i64,
}

impl<'a> Decimal<'a> {
    /// Takes JSON's numbers, and also `+1`, `01`, `1.` and `.1`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, rest) = leading_digits(unsigned);
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), leading_digits);
        let exponent = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse::<i32>().ok()? };
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        let kept = if fraction.is_empty() { whole.trim_end_matches('0') } else { whole };
        let exponent = i64::from(exponent) + (whole.len() - kept.len()) as i64 - fraction.len() as i64;
        Some(match kept.trim_start_matches('0') {
            "" if fraction.is_empty() => Self { negative: false, digits: ["", ""], exponent: 0 },
            "" => Self { negative: text.starts_with('-'), digits: ["", fraction.trim_start_matches('0')], exponent },
            whole => Self { negative: text.starts_with('-'), digits: [whole, fraction], exponent },
        })
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.digits.into_iter().flat_map(str::bytes).map(|digit| digit - b'0')
    }

    fn precision(&self) -> usize {
        self.digits[0].len() + self.digits[1].len()
    }

    /// Whether so many decimal places hold it without rounding.
    pub fn fits_scale(&self, scale: i64) -> bool {
        self.precision() == 0 || self.exponent >= -scale
    }

    /// Times ten to the `power`, without what then lies after the point.
    pub fn shifted(&self, power: i64) -> Option<i128> {
        let exponent = self.exponent + power;
        let kept = self.precision().saturating_add_signed(exponent.min(0) as isize);
        let number =
            self.digits().take(kept).try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?;
        let number = number.checked_mul(10i128.checked_pow(exponent.max(0).try_into().ok()?)?)?;
        Some(if self.negative { -number } else { number })
    }

    pub fn integer(&self) -> Option<i64> {
        self.shifted(0).filter(|_| self.fits_scale(0))?.try_into().ok()
    }
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The float from which every digit of `text` can be read back, if there is one.
pub fn faithful_float(text: &str) -> Option<f64> {
    let (given, float) = (Decimal::parse(text)?, text.parse::<f64>().ok()?);
    let reads_back = |printed: String| {
        Decimal::parse(&printed).is_some_and(|read| read.exponent == given.exponent && read.digits().eq(given.digits()))
    };
    let faithful = match given.precision() {
        0 => true,
        1..=15 if float.is_normal() => true,
        // Some programs print the shortest digits, and some a fixed number of them.
        digits @ 1..=17 => reads_back(format!("{float:e}")) || reads_back(format!("{float:.*e}", digits - 1)),
        _ => false,
    };
    faithful.then_some(float)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_is_one_however_it_is_written() {
        let integer = |text| Decimal::parse(text).and_then(|number| number.integer());
        for text in ["1200", "1200.00", "1.2e3", "12000E-1", "+01200", ".12e+4"] {
            assert_eq!(integer(text), Some(1200), "{text}");
        }
        assert_eq!([integer("-9223372036854775808"), integer("-0.0e99999")], [Some(i64::MIN), Some(0)]);
        for text in
            ["9223372036854775808", "1.5", "1e-1", "1e999999999", "1e99999999999", "", ".", "-", "1e", "1 ", "NaN"]
        {
            assert_eq!(integer(text), None, "{text}");
        }
    }

    #[test]
    fn a_scale_holds_only_what_it_would_not_round() {
        let cases = [("1.10", 1, true), ("1.005", 2, false), ("1005e-3", 3, true), ("150", -2, false), ("0", -2, true)];
        for (text, scale, fits) in cases {
            assert_eq!(Decimal::parse(text).unwrap().fits_scale(scale), fits, "{text}");
        }
    }

    #[test]
    fn a_float_takes_only_what_it_gives_back() {
        for text in ["19.99", "0.30000000000000004", "0.10000000000000001", "9007199254740992", "5e-324", "-0"] {
            assert_eq!(faithful_float(text), text.parse().ok(), "{text}");
        }
        for text in ["9007199254740993", "12345678901234567.89", "99999999999999.99", "1e400", "1e-400", "inf"] {
            assert_eq!(faithful_float(text), None, "{text}");
        }
    }
}

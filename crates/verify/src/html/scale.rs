//! Axes: where a value lies between their ends, and which values get a label.

pub struct Scale {
    low: f64,
    high: f64,
    is_logarithmic: bool,
    pub ticks: Vec<f64>,
}

impl Scale {
    pub fn time(from_seconds: f64, until_seconds: f64) -> Self {
        let (low, high) = (from_seconds, until_seconds.max(from_seconds + 1.0));
        let least_step = (high - low) / 10.0;
        let usual = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0];
        let step = usual.into_iter().find(|step| *step >= least_step);
        let step = step.unwrap_or_else(|| 3600.0 * round_up(least_step / 3600.0));
        Self::stepped(low, high, step)
    }

    pub fn from_zero(most: f64) -> Self {
        let step = round_up(most / 4.0);
        Self::stepped(0.0, (most / step).ceil().max(1.0) * step, step)
    }

    fn stepped(low: f64, high: f64, step: f64) -> Self {
        let multiples = (0..=10).map(|count| ((low / step).ceil() + f64::from(count)) * step);
        Self { low, high, is_logarithmic: false, ticks: multiples.filter(|tick| *tick <= high).collect() }
    }

    /// In whole powers of ten, since a fault makes latency a thousand times longer.
    pub fn logarithmic(values: impl Iterator<Item = f64> + Clone) -> Self {
        let first = values.clone().reduce(f64::min).unwrap_or(1.0).log10().floor().clamp(-2.0, 5.0) as i32;
        let last = (values.fold(0.0, f64::max).log10().ceil().min(7.0) as i32).max(first + 1);
        let ticks = (first..=last).map(|power| 10f64.powi(power)).collect();
        Self { low: first.into(), high: last.into(), is_logarithmic: true, ticks }
    }

    /// From 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.max(f64::MIN_POSITIVE).log10() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Whether a linear scale shows any of this span.
    pub fn overlaps(&self, from: f64, until: f64) -> bool {
        from <= self.high && until >= self.low
    }
}

/// To the next of 1, 2, 5, 10, 20 and so on.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.max(1.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|round| *round >= value).unwrap_or(10.0 * power)
}

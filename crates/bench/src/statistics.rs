//! Rates are compared round by round, as logarithms, so that what slows a whole round cancels out.

/// Student's t for 95% on both sides, from one degree of freedom up.
const STUDENT: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

pub fn geometric_mean(rates: &[f64]) -> f64 {
    (rates.iter().map(|rate| rate.ln()).sum::<f64>() / rates.len() as f64).exp()
}

/// The share of the baseline's rate that is lost, and how far off that may be with 95% confidence.
pub fn cost_and_noise(rates: &[f64], baseline: &[f64]) -> (f64, f64) {
    let ratios: Vec<_> = rates.iter().zip(baseline).map(|(rate, baseline)| rate / baseline).collect();
    let (kept, freedom) = (geometric_mean(&ratios), ratios.len() - 1);
    let variance = ratios.iter().map(|ratio| (ratio / kept).ln().powi(2)).sum::<f64>() / freedom as f64;
    // Past the table, this is within 1% of the true value.
    let student = STUDENT.get(freedom - 1).copied().unwrap_or(1.96 + 2.6 / freedom as f64);
    // The interval is wider above than below, and the wider side is given.
    (1.0 - kept, kept * (student * (variance / ratios.len() as f64).sqrt()).exp_m1())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drift_that_hits_both_is_neither_cost_nor_noise() {
        let (cost, noise) = cost_and_noise(&[90.0, 900.0, 45.0], &[100.0, 1000.0, 50.0]);
        assert!((cost - 0.1).abs() < 1e-9 && noise < 1e-9, "{cost} {noise}");
    }

    #[test]
    fn the_noise_covers_the_true_cost_nineteen_times_in_twenty() {
        let mut random = fastrand::Rng::with_seed(1);
        for rounds in [4, 12, 28] {
            let mut rates = |mean: f64| Vec::from_iter((0..rounds).map(|_| mean * (0.95 + 0.1 * random.f64())));
            let trials = (0..2000).map(|_| cost_and_noise(&rates(80.0), &rates(100.0)));
            let covered = trials.filter(|(cost, noise)| (cost - 0.2).abs() <= *noise).count();
            assert!((1860..=1940).contains(&covered), "{covered} of 2000 with {rounds} rounds");
        }
    }
}

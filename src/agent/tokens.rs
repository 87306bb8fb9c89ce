//! A vendor's token counts, split the way they are billed.

use std::iter::Sum;
use std::ops::AddAssign;

use serde_json::Value;

use crate::config::Price;
use crate::domain::Usage;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// The input that no cache had a part in.
    pub fresh_input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Reasoning included.
    pub output: u64,
    /// What the vendor says that they cost.
    pub cost_usd: Option<f64>,
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

impl Tokens {
    /// From a vendor whose `input` leaves the cached parts out.
    pub fn cache_apart(input: &Value, [read, write]: [&Value; 2], output: &Value) -> Self {
        let [fresh_input, cache_read, cache_write, output] =
            [input, read, write, output].map(count);
        Self { fresh_input, cache_read, cache_write, output, cost_usd: None }
    }

    /// From a vendor whose `input` includes them.
    pub fn cache_within(input: &Value, [read, write]: [&Value; 2], output: &Value) -> Self {
        let cache_read = count(read).min(count(input));
        let cache_write = count(write).min(count(input) - cache_read);
        let fresh_input = count(input) - cache_read - cache_write;
        Self { fresh_input, cache_read, cache_write, output: count(output), cost_usd: None }
    }

    /// Google bills thinking as output, and only its `total` includes it.
    pub fn with_total(self, total: &Value) -> Self {
        Self { output: count(total).saturating_sub(self.input()).max(self.output), ..self }
    }

    /// For a vendor that counts `reasoning` apart from the output.
    pub fn with_reasoning(self, reasoning: &Value) -> Self {
        Self { output: self.output.saturating_add(count(reasoning)), ..self }
    }

    pub fn input(self) -> u64 {
        self.fresh_input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    /// The vendor's own cost comes before `price`. One below zero would refill the budget.
    pub fn usage(self, price: Option<Price>) -> Usage {
        let reported = self.cost_usd.filter(|cost| *cost > 0.0);
        let by_price = price.map(|price| self.cost_at(price));
        let cost_usd = reported.or(by_price).or(self.cost_usd.and(Some(0.0)));
        Usage { input_tokens: self.input(), output_tokens: self.output, cost_usd }
    }

    fn cost_at(self, price: Price) -> f64 {
        let parts = [
            (self.fresh_input, price.input),
            (self.cache_read, price.cache_read.unwrap_or(price.input / 10.0)),
            (self.cache_write, price.cache_write.unwrap_or(price.input * 1.25)),
            (self.output, price.output),
        ];
        parts.iter().map(|(tokens, price)| *tokens as f64 * price).sum::<f64>() / 1e6
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.fresh_input = self.fresh_input.saturating_add(other.fresh_input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.output = self.output.saturating_add(other.output);
        self.cost_usd = [self.cost_usd, other.cost_usd].into_iter().flatten().reduce(|a, b| a + b);
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_part_of_the_input_has_its_own_price() {
        let [input, read, write, output] = [7, 4, 2, 1].map(|millions| json!(millions * 1_000_000));
        let tokens = Tokens::cache_within(&input, [&read, &write], &output);
        let cost = |price| tokens.usage(toml::from_str(price).ok()).cost_usd;
        assert_eq!(cost("input = 10\noutput = 50"), Some(10.0 + 4.0 + 25.0 + 50.0));
        let own = "input = 10\noutput = 50\ncache_read = 5\ncache_write = 0";
        assert_eq!(cost(own), Some(10.0 + 20.0 + 50.0));
        assert_eq!(tokens.usage(None).input_tokens, 7_000_000);
    }

    #[test]
    fn no_more_is_cached_than_was_sent() {
        let tokens = Tokens::cache_within(&json!(5), [&json!(9), &json!(9)], &json!(-1));
        assert_eq!(tokens, Tokens { cache_read: 5, ..Tokens::default() });
    }
}

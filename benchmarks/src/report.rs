//! The table of cases, the ratios between contenders, and the summary against the goals.

/// The name of this library among the contenders.
pub const OURS: &str = "ours";
/// The name of the safe loop that a user would write instead.
pub const LOOP: &str = "loop";
/// The name of a contender that only touches the same cache lines, and so bounds the others.
pub const LIMIT: &str = "limit";

/// Below this many bytes a call's fixed cost matters most, so the table gives its time.
const TIMED_BELOW: usize = 1024;
const WORST_SHOWN: usize = 12;

/// The outcome of one case.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// Words joined by `/`.
    pub name: String,
    /// The bytes that one call handles.
    pub bytes: usize,
    /// Each contender's time for one call.
    pub seconds: Vec<(&'static str, f64)>,
}

impl Measurement {
    /// Whether any of `words` is a word of the name.
    pub fn has_any(&self, words: &[&str]) -> bool {
        self.name.split('/').any(|word| words.contains(&word))
    }

    /// The form in which one process reports to another: cells between tabs.
    pub(crate) fn to_line(&self) -> String {
        let times = self.seconds.iter().map(|(name, seconds)| format!("\t{name}\t{seconds:e}"));
        format!("{}\t{}{}", self.name, self.bytes, times.collect::<String>())
    }

    /// Reads what `to_line` wrote, if it names only `contenders`.
    pub(crate) fn from_line(line: &str, contenders: &[&'static str]) -> Option<Self> {
        let cells: Vec<&str> = line.split('\t').collect();
        let ([name, bytes], times) = cells.split_first_chunk()?;
        let time = |pair: &[&str]| {
            let contender = contenders.iter().find(|&&contender| contender == pair[0])?;
            Some((*contender, pair.get(1)?.parse().ok()?))
        };
        let seconds = times.chunks(2).map(time).collect::<Option<_>>()?;
        Some(Self { name: (*name).into(), bytes: bytes.parse().ok()?, seconds })
    }

    pub(crate) fn fastest_of(&self, contenders: &[&str]) -> Option<(&'static str, f64)> {
        let times = self.seconds.iter().copied().filter(|(name, _)| contenders.contains(name));
        times.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

pub(crate) struct Table {
    columns: Vec<&'static str>,
    has_heading: bool,
}

impl Table {
    pub fn new(columns: Vec<&'static str>) -> Self {
        Self { columns, has_heading: false }
    }

    pub fn columns(&self) -> &[&'static str] {
        &self.columns
    }

    pub fn print_row(&mut self, case: &Measurement) {
        if !std::mem::replace(&mut self.has_heading, true) {
            println!();
            self.print_cells("case", "unit", |contender| contender.into());
        }
        let is_timed = case.bytes < TIMED_BELOW;
        self.print_cells(&case.name, if is_timed { "ns" } else { "GB/s" }, |contender| match case
            .fastest_of(&[contender])
        {
            Some((_, seconds)) if is_timed => format!("{:.2}", seconds * 1e9),
            Some((_, seconds)) => format!("{:.2}", case.bytes as f64 / seconds / 1e9),
            None => "-".into(),
        });
    }

    fn print_cells(&self, case: &str, unit: &str, cell: impl Fn(&str) -> String) {
        let cells =
            self.columns.iter().map(|name| format!(" {:>1$}", cell(name), name.len().max(9)));
        println!("{case:<36} {unit:>4}{}", cells.collect::<String>());
    }
}

/// Our speed over a peer's, case by case: above 1 we are faster.
pub struct Ratios(Vec<Ratio>);

struct Ratio {
    value: f64,
    case: String,
    peer: &'static str,
}

impl Ratios {
    pub(crate) fn new<'a>(
        cases: impl Iterator<Item = &'a Measurement>,
        ours: &str,
        peers: &[&str],
    ) -> Self {
        let ratio = |case: &Measurement| {
            let ((_, ours), (peer, theirs)) = (case.fastest_of(&[ours])?, case.fastest_of(peers)?);
            Some(Ratio { value: theirs / ours, case: case.name.clone(), peer })
        };
        let mut ratios: Vec<Ratio> = cases.filter_map(ratio).collect();
        ratios.sort_by(|a, b| a.value.total_cmp(&b.value));
        Self(ratios)
    }

    /// The geometric mean, if any case ran.
    pub fn geometric_mean(&self) -> Option<f64> {
        let logarithms: f64 = self.0.iter().map(|ratio| ratio.value.ln()).sum();
        (!self.0.is_empty()).then(|| (logarithms / self.0.len() as f64).exp())
    }

    /// The lowest ratio, if any case ran.
    pub fn worst(&self) -> Option<f64> {
        self.0.first().map(|ratio| ratio.value)
    }

    /// Both, as a cell of a table.
    pub fn mean_and_worst(&self) -> String {
        let both = self.geometric_mean().zip(self.worst());
        both.map_or("-".into(), |(mean, worst)| format!("{mean:.2} ({worst:.2})"))
    }

    /// Each ratio and the name of its case, worst first.
    pub fn iter(&self) -> impl Iterator<Item = (f64, &str)> {
        self.0.iter().map(|ratio| (ratio.value, ratio.case.as_str()))
    }

    /// Prints the lowest ratios, worst first, and how many cases we lose.
    pub fn print_worst(&self, against: &str) {
        if self.0.is_empty() {
            return;
        }
        let lost = self.0.partition_point(|ratio| ratio.value < 1.0);
        println!("\nWorst against {against} (slower in {lost} of {} cases)", self.0.len());
        for Ratio { value, case, peer } in self.0.iter().take(WORST_SHOWN) {
            println!("{value:>8.2}x  {case:<36} {peer}");
        }
    }
}

/// One row of a summary: a ratio beside what it should be.
pub struct Goal {
    against: String,
    measured: Option<f64>,
    goal: f64,
    floor: f64,
}

impl Goal {
    /// `goal` is the ratio to aim for, and `floor` the least that will do.
    pub fn new(against: impl Into<String>, measured: Option<f64>, goal: f64, floor: f64) -> Self {
        Self { against: against.into(), measured, goal, floor }
    }

    /// Prints a summary.
    pub fn print_all(goals: &[Self]) {
        let width = goals.iter().map(|goal| goal.against.len()).max().unwrap_or(0);
        println!("\n{:<width$}  measured    goal   floor", "against");
        for Self { against, measured, goal, floor } in goals {
            let verdict = match measured {
                None => "not run",
                Some(ratio) if ratio >= goal => "goal met",
                Some(ratio) if ratio >= floor => "above the floor",
                Some(_) => "BELOW THE FLOOR",
            };
            let measured = measured.map_or("-".into(), |ratio| format!("{ratio:.2}x"));
            println!("{against:<width$} {measured:>9} {goal:>6.2}x {floor:>6.2}x  {verdict}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_survives_the_trip_between_processes() {
        let seconds = vec![(OURS, 1.25e-9), ("in pieces", 0.1)];
        let line = Measurement { name: "a/b".into(), bytes: 7, seconds: seconds.clone() }.to_line();
        let read = Measurement::from_line(&line, &["in pieces", OURS]).unwrap();
        assert_eq!((read.name.as_str(), read.bytes, read.seconds), ("a/b", 7, seconds));
        assert!(Measurement::from_line(&line, &[OURS]).is_none());
    }

    #[test]
    fn ratios_are_against_the_fastest_peer_that_ran() {
        let case = |seconds| Measurement { name: "case".into(), bytes: 1, seconds };
        let cases = [
            case(vec![(OURS, 1.0), ("a", 8.0), ("b", 9.0), ("other", 0.1)]),
            case(vec![(OURS, 2.0), ("b", 1.0)]),
            case(vec![(OURS, 1.0)]),
        ];
        let ratios = Ratios::new(cases.iter(), OURS, &["a", "b"]);
        assert_eq!(ratios.worst(), Some(0.5));
        assert!((ratios.geometric_mean().unwrap() - 2.0).abs() < 1e-12);
        assert_eq!(Ratios::new(cases.iter(), OURS, &["absent"]).geometric_mean(), None);
    }
}

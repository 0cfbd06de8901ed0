//! The kinds of metric. Make one only after [`crate::start`], and give it no label that a user can choose freely.

use std::sync::{Arc, Mutex, PoisonError};

use opentelemetry::KeyValue;
use opentelemetry::metrics::{self as otel, Meter};
use opentelemetry_prometheus::PrometheusExporter;
use opentelemetry_sdk::error::OTelSdkError;
pub use prometheus::TEXT_FORMAT;

const SECONDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];

type Labels<'a> = [(&'static str, &'a str)];

fn meter() -> Meter {
    opentelemetry::global::meter("tenantry")
}

fn attributes(labels: &Labels) -> Vec<KeyValue> {
    labels.iter().map(|(name, value)| KeyValue::new(*name, value.to_string())).collect()
}

pub(crate) fn for_scraping() -> Result<PrometheusExporter, OTelSdkError> {
    opentelemetry_prometheus::exporter()
        .with_registry(prometheus::default_registry().clone())
        .scope_info_enabled(false)
        .build()
}

/// This process's metrics, in Prometheus' [`TEXT_FORMAT`].
pub fn scrape() -> prometheus::Result<String> {
    prometheus::TextEncoder::new().encode_to_string(&prometheus::gather())
}

pub struct Counter(otel::Counter<u64>);

impl Counter {
    pub fn new(name: &'static str, meaning: &'static str) -> Self {
        Self(meter().u64_counter(name).with_description(meaning).build())
    }

    pub fn add(&self, count: u64, labels: &Labels) {
        self.0.add(count, &attributes(labels));
    }
}

pub struct Durations(otel::Histogram<f64>);

impl Durations {
    pub fn new(name: &'static str, meaning: &'static str) -> Self {
        Self(
            meter()
                .f64_histogram(name)
                .with_description(meaning)
                .with_unit("s")
                .with_boundaries(SECONDS.into())
                .build(),
        )
    }

    pub fn record(&self, seconds: f64, labels: &Labels) {
        self.0.record(seconds, &attributes(labels));
    }
}

/// A gauge's name, its unit (`s` or none), and what it means.
#[derive(Clone, Copy, PartialEq)]
pub struct Gauge(pub &'static str, pub &'static str, pub &'static str);

/// The values of some gauges at one moment.
#[derive(Default)]
pub struct Readings(Vec<(Gauge, f64, Vec<KeyValue>)>);

impl Readings {
    pub fn add(&mut self, gauge: Gauge, value: f64, labels: &Labels) {
        self.0.push((gauge, value, attributes(labels)));
    }
}

/// Exports the latest readings. A series that they lack is gone, as that of a removed pool must be.
#[derive(Default)]
pub struct Panel {
    known: Vec<Gauge>,
    latest: Arc<Mutex<Readings>>,
}

impl Panel {
    pub fn show(&mut self, readings: Readings) {
        for (gauge, ..) in &readings.0 {
            if !self.known.contains(gauge) {
                self.register(*gauge);
            }
        }
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = readings;
    }

    fn register(&mut self, gauge: Gauge) {
        let (Gauge(name, unit, meaning), latest) = (gauge, self.latest.clone());
        let observe = move |observer: &dyn otel::AsyncInstrument<f64>| {
            let latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
            for (_, value, labels) in latest.0.iter().filter(|(of, ..)| *of == gauge) {
                observer.observe(*value, labels);
            }
        };
        meter().f64_observable_gauge(name).with_description(meaning).with_unit(unit).with_callback(observe).build();
        self.known.push(gauge);
    }
}

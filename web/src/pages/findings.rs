//! Home, findings and weekly reports.

use std::borrow::Borrow;

use askama::Template;
use chrono::{Days, NaiveDate, Utc};
use pawl_report::{Document, charts, wording};
use pawl_schemas::Week;
use pawl_store::accounts::Role::Viewer;

use super::Page;
use crate::Result;
use crate::api::Nothing;
use crate::api::findings::{self as api, DecidedFinding, FindingView, Overview, PublishedReport, Revision};
use crate::routes::{Call, Route};
use crate::view::format;

pub fn routes() -> Vec<Route> {
    vec![
        Route::page("/", Viewer, home),
        Route::page("/findings/{id}", Viewer, finding),
        Route::page("/reports", Viewer, reports),
        Route::page("/reports/{id}", Viewer, report),
    ]
}

#[derive(Template)]
#[template(path = "pages/home.html")]
struct Home {
    reviews: bool,
    overview: Overview,
}

#[derive(Template)]
#[template(path = "pages/finding.html")]
struct FindingPage {
    reviews: bool,
    view: FindingView,
}

#[derive(Template)]
#[template(path = "pages/reports.html")]
struct Reports {
    reports: Vec<PublishedReport>,
}

#[derive(Template)]
#[template(path = "pages/report.html")]
struct ReportPage {
    document: Document,
}

async fn home(call: Call, input: Nothing) -> Result<Page> {
    Page::new("/", "Home", Home { reviews: call.user.reviews(), overview: api::overview(call, input).await? })
}

async fn finding(call: Call, input: Nothing) -> Result<Page> {
    let title = format!("Finding {}", call.id);
    Page::new(
        "/",
        title,
        FindingPage { reviews: call.user.reviews(), view: api::finding(call, input).await? },
    )
}

async fn reports(call: Call, input: Nothing) -> Result<Page> {
    Page::new("/reports", "Reports", Reports { reports: api::reports(call, input).await? })
}

async fn report(call: Call, revision: Revision) -> Result<Page> {
    Page::new(
        "/reports",
        format!("Report {}", call.id),
        ReportPage { document: api::report(call, revision).await? },
    )
}

fn week_name(week: impl Borrow<Week>) -> String {
    let (week, now) = (*week.borrow(), Week::containing(Utc::now().date_naive()));
    if week == now {
        "This week so far".into()
    } else if week == now.offset(-1) {
        "Last week".into()
    } else {
        week.monday().format("The week of %-d %B %Y").to_string()
    }
}

fn sunday(week: impl Borrow<Week>) -> NaiveDate {
    week.borrow().monday() + Days::new(6)
}

// What the page is given. Times are nanoseconds since the job's start; a site is an index into ReportData.sites.

interface ReportData {
  findings: Finding[];
  findingsLeftOut: number;
  sites: Site[];
  jobs: Job[];
  jobsLeftOut: number;
}

interface Site {
  call: string;
  family: string;
  place: string;
}

interface Finding {
  rule: string;
  severity: "error" | "warning";
  headline: string;
  place: string;
  site: number;
  /** The index of the first finding at the same line. */
  first: number;
  source: SourceLine[];
  /** The first job with a timeline in which it was found. */
  job: number | null;
  sides: Side[];
  details: { label: string; lines: string[] }[];
  examples: Example[];
}

interface SourceLine {
  number: number;
  text: string;
  blamed: boolean;
}

/** Another call that takes part in a finding. It has no source if it is at the finding's own line. */
interface Side {
  text: string;
  site: number;
  source: SourceLine[];
}

interface Cause {
  text: string;
  fix: string;
  source: SourceLine[];
  example: { rank: number; from: number; to: number } | null;
}

interface Example {
  job: number;
  rank: number;
  thread: number;
  time: number;
}

interface Job {
  title: string;
  about: string;
  findings: number;
  /** Such as "was aborted"; empty if it ended by itself. */
  fate: string;
  /** The calls that never returned. `ranks` has the first and the last of each range, packed. */
  stuck: { ranks: string; who: string; thread: number; site: number; subject: string; ending: string }[];
  ranks: number;
  length: number;
  /** From the end of MPI_Init to the start of MPI_Finalize. */
  focus: [number, number];
  notes: string[];
  figures: { name: string; value: number; unit: Unit; note: string }[];
  headlines: string[];
  causes: Cause[];
  /** The critical path: the rank, start and end of each leg, packed. It is `coarse` if short legs were joined. */
  path: { legs: string; coarse: boolean };
  timeline: { rows: PackedRow[]; arrows: string; notes: string[] };
  handles: { series: Series[]; notes: string[] };
  matrix: { size: number; ranksPerCell: number; cells: string };
  /** Shown beside the matrix. */
  sizes: Table;
  tables: Table[];
}

/** One thread of a rank, or the mean of ranks `first` to `last`. */
interface PackedRow {
  first: number;
  last: number;
  thread: number;
  lanes: { role: "regions" | "calls" | "callbacks"; slices: string }[];
}

interface Series {
  kind: string;
  /** Null for all handles of the kind. */
  site: number | null;
  open: number;
  levels: string;
}

type Unit = "text" | "site" | "rank" | "count" | "seconds" | "size" | "bytes" | "share";

interface Table {
  title: string;
  note: string;
  columns: { name: string; unit: Unit }[];
  sortedBy: number;
  rows: (string | number | null)[][];
}

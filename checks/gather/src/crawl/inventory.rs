//! The pages that a site offers, grouped into sections.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, Write};
use std::ops::Range;

use crawlsight_facts::http::scope::path_of;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::sample::may_be_page;

pub const MAX_URLS: usize = 500_000;
/// Of the paths. Further URLs are known to be listed, and are in no section.
const MAX_TEXT_BYTES: usize = 40 << 20;
/// Those by folder, and again those by sitemap. Smaller ones stay in the section around them.
const MAX_SECTIONS: usize = 20;
const LEAST_PAGES: usize = 3;
/// A section is split by its subfolders while it has more pages than this, and over a fifth of all.
const LARGE: usize = 30;
const MAX_DEPTH: usize = 4;

#[derive(Default)]
pub struct Inventory {
    text: String,
    /// By section, and within one by a hash, so that the order of a sitemap does not matter.
    pages: Vec<Page>,
    /// Sorted hashes of every URL, pages or not.
    ids: Vec<u64>,
    sections: Vec<Section>,
}

#[derive(Clone, Copy)]
struct Page {
    start: u32,
    length: u16,
    /// Its file while the inventory is built, and then its section.
    group: u16,
}

#[derive(Debug)]
pub struct Section {
    /// The folder that its pages share, with both slashes.
    pub folder: String,
    /// For pages that share no folder but `/`, the file that lists them.
    pub file: Option<String>,
    pages: Range<usize>,
}

#[derive(Clone, Default)]
pub struct InventoryBuilder {
    text: String,
    pages: Vec<Page>,
    ids: HashSet<u64>,
    files: Vec<String>,
}

impl InventoryBuilder {
    /// `file` is the sitemap or llms.txt that lists the URL. The first to list one counts.
    pub fn add(&mut self, url: &Url, file: &str) {
        let path = path_of(url);
        if self.ids.len() >= MAX_URLS || !self.ids.insert(id_of(path)) || !may_be_page(url) {
            return;
        }
        let file = without_numbers(file);
        let known = self.files.iter().rposition(|known| *known == file);
        let group = known.unwrap_or(self.files.len());
        if let (Ok(length), Ok(group)) = (u16::try_from(path.len()), u16::try_from(group))
            && self.text.len() + path.len() <= MAX_TEXT_BYTES
        {
            self.files.extend(known.is_none().then_some(file));
            self.pages.push(Page { start: self.text.len() as u32, length, group });
            self.text += path;
        }
    }

    /// For a URL that is listed, and may be another site's.
    pub fn add_without_section(&mut self, url: &Url) {
        if self.ids.len() < MAX_URLS {
            self.ids.insert(id_of(path_of(url)));
        }
    }

    /// Adds what `earlier` had, for a reading that could not get every file.
    pub fn keep(&mut self, earlier: &Inventory, root: &Url) {
        for section in &earlier.sections {
            let file = section.file.as_deref().unwrap_or_default();
            let urls = earlier.pages_of(section).filter_map(|path| root.join(path).ok());
            urls.for_each(|url| self.add(&url, file));
        }
        let room = MAX_URLS.saturating_sub(self.ids.len());
        let lacking: Vec<_> = earlier.ids.iter().filter(|id| !self.ids.contains(id)).collect();
        self.ids.extend(lacking.into_iter().take(room));
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn build(self) -> Inventory {
        let Self { mut text, mut pages, ids, files } = self;
        let mut ids: Vec<_> = ids.into_iter().collect();
        ids.sort_unstable();
        text.shrink_to_fit();
        pages.shrink_to_fit();
        pages.sort_unstable_by_key(|page| page.path(&text));
        let mut sections = Vec::new();
        let mut flat: BTreeMap<u16, usize> = BTreeMap::new();
        let mut in_folder = vec![None; pages.len()];
        for (folder, range) in folders(&pages, &text) {
            in_folder[range].fill(Some(sections.len() as u16));
            sections.push(Section { folder, file: None, pages: 0..0 });
        }
        let loose = pages.iter().zip(&in_folder).filter(|(_, folder)| folder.is_none());
        loose.for_each(|(page, _)| *flat.entry(page.group).or_default() += 1);
        let mut flat: Vec<_> = flat.into_iter().collect();
        flat.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        flat.truncate(MAX_SECTIONS);
        let first_flat = sections.len();
        for (page, folder) in pages.iter_mut().zip(in_folder) {
            let by_file = || flat.iter().position(|(file, _)| *file == page.group).unwrap_or(0);
            page.group = folder.unwrap_or_else(|| (first_flat + by_file()) as u16);
        }
        sections.extend(flat.iter().map(|(file, _)| Section {
            folder: "/".into(),
            file: Some(files[usize::from(*file)].clone()),
            pages: 0..0,
        }));
        pages.sort_by_cached_key(|page| (page.group, id_of(page.path(&text))));
        for (nth, section) in sections.iter_mut().enumerate() {
            let end_of = |group| pages.partition_point(|page| usize::from(page.group) < group);
            section.pages = end_of(nth)..end_of(nth + 1);
        }
        sections.retain(|section| section.size() > 0);
        sections.sort_by_key(|section| std::cmp::Reverse(section.size()));
        Inventory { text, pages, ids, sections }
    }
}

impl Inventory {
    /// The stored form: a line for each section and then its paths, and last the other URLs' ids.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for section in &self.sections {
            writeln!(out, "#{} {}", section.folder, section.file.as_deref().unwrap_or("-"))?;
            self.pages_of(section).try_for_each(|path| writeln!(out, "{path}"))?;
        }
        let mut of_pages: Vec<_> = self.pages().map(id_of).collect();
        of_pages.sort_unstable();
        let mut others = self.ids.iter().filter(|id| of_pages.binary_search(id).is_err());
        others.try_for_each(|id| writeln!(out, "{id}"))
    }

    /// None for anything but what [`Inventory::write`] has written.
    pub fn read(input: impl BufRead) -> Option<Self> {
        let mut read = Self::default();
        for line in input.take(2 * MAX_TEXT_BYTES as u64).lines() {
            let (line, count) = (line.ok()?, read.pages.len());
            if let Some((folder, file)) = line.strip_prefix('#').and_then(|it| it.split_once(' ')) {
                let file = (file != "-").then(|| file.to_owned());
                read.sections.push(Section { folder: folder.into(), file, pages: count..count });
            } else if line.starts_with('/') {
                read.sections.last_mut()?.pages.end += 1;
                let (start, length) = (read.text.len() as u32, line.len().try_into().ok()?);
                read.pages.push(Page { start, length, group: 0 });
                read.ids.push(id_of(&line));
                read.text += &line;
            } else {
                read.ids.push(line.parse().ok()?);
            }
        }
        read.ids.sort_unstable();
        read.text.shrink_to_fit();
        read.sections.iter().all(|section| section.size() > 0).then_some(read)
    }

    /// `path` has its query.
    pub fn lists(&self, path: &str) -> bool {
        self.has_id(id_of(path))
    }

    /// By the XXH3 hash of its path and query.
    pub fn has_id(&self, id: u64) -> bool {
        self.ids.binary_search(&id).is_ok()
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn pages(&self) -> impl Iterator<Item = &str> + Clone {
        self.pages.iter().map(|page| page.path(&self.text))
    }

    /// The largest first.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    pub fn pages_of(&self, section: &Section) -> impl Iterator<Item = &str> + Clone + use<'_> {
        self.pages[section.pages.clone()].iter().map(|page| page.path(&self.text))
    }

    /// The `nth` turn of a rotation through a section's pages.
    pub fn page_of(&self, section: &Section, nth: usize) -> &str {
        self.pages[section.pages.start + nth % section.size()].path(&self.text)
    }

    /// None for a URL that is no listed page.
    pub fn section_of(&self, path: &str) -> Option<&Section> {
        let id = id_of(path);
        self.sections.iter().filter(|it| path.starts_with(it.folder.trim_end_matches('/'))).find(
            |it| {
                let pages = &self.pages[it.pages.clone()];
                pages.binary_search_by_key(&id, |page| id_of(page.path(&self.text))).is_ok()
            },
        )
    }
}

impl Section {
    pub fn size(&self) -> usize {
        self.pages.len()
    }

    /// A path pattern, such as `/docs/*`.
    pub fn pattern(&self) -> String {
        format!("{}*", self.folder)
    }

    /// The same from one reading of the sitemaps to the next.
    pub fn name(&self) -> String {
        match &self.file {
            Some(file) => format!("/* in {file}"),
            None => self.pattern(),
        }
    }
}

impl Page {
    fn path<'t>(&self, text: &'t str) -> &'t str {
        &text[self.start as usize..][..self.length.into()]
    }
}

/// The folders that are sections, each after those around it, with its place in the sorted `pages`.
fn folders(pages: &[Page], text: &str) -> Vec<(String, Range<usize>)> {
    let mut chosen = Vec::new();
    let mut parents = vec![(String::from("/"), 0..pages.len())];
    for _ in 0..MAX_DEPTH {
        let mut found = Vec::new();
        for (parent, range) in parents.drain(..) {
            let folder_of = |page: &Page| {
                let path = page.path(text).split('?').next()?;
                Some(&path[..parent.len() + path.get(parent.len()..)?.find('/')? + 1])
            };
            let mut start = range.start;
            for run in pages[range].chunk_by(|one, next| folder_of(one) == folder_of(next)) {
                let folder = folder_of(&run[0]).filter(|_| run.len() >= LEAST_PAGES);
                found.extend(folder.map(|folder| (folder.to_owned(), start..start + run.len())));
                start += run.len();
            }
        }
        found.sort_by_key(|(_, range)| std::cmp::Reverse(range.len()));
        found.truncate(MAX_SECTIONS - chosen.len());
        let is_large = |range: &Range<usize>| range.len() > LARGE.max(pages.len() / 5);
        parents.extend(found.iter().filter(|(_, range)| is_large(range)).cloned());
        chosen.append(&mut found);
    }
    chosen
}

/// `post-sitemap2.xml` goes on where `post-sitemap1.xml` is full.
fn without_numbers(file: &str) -> String {
    file.chars().filter(|character| !character.is_ascii_digit()).collect()
}

fn id_of(path: &str) -> u64 {
    xxh3_64(path.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each list is a file, a path with `#` for a number, and a count.
    fn inventory(lists: &[(&str, &str, usize)]) -> Inventory {
        let mut builder = InventoryBuilder::default();
        for (file, path, count) in lists {
            let url =
                |nth: usize| format!("http://a.example{}", path.replace('#', &nth.to_string()));
            (0..*count).for_each(|nth| builder.add(&url(nth).parse().unwrap(), file));
        }
        builder.build()
    }

    fn sizes(inventory: &Inventory) -> Vec<String> {
        inventory.sections().iter().map(|it| format!("{} {}", it.name(), it.size())).collect()
    }

    #[test]
    fn sections_go_by_folder_and_deeper_where_one_is_large() {
        let site = inventory(&[
            ("/s", "/en/docs/#", 60),
            ("/s", "/en/blog/#/", 20),
            ("/s", "/en/#", 5),
            ("/s", "/help/a/#", 4),
            ("/s", "/rare/#", 2),
            ("/s", "/files/#.pdf", 9),
        ]);
        assert_eq!(
            sizes(&site),
            ["/en/docs/* 60", "/en/blog/* 20", "/en/* 5", "/help/* 4", "/* in /s 2"]
        );
        assert_eq!(site.section_of("/en/4").unwrap().name(), "/en/*");
        assert!(site.lists("/files/1.pdf") && site.section_of("/files/1.pdf").is_none());
        assert!(!site.lists("/en/docs/60") && site.section_of("/en/docs/60").is_none());
    }

    #[test]
    fn flat_paths_go_by_their_sitemap() {
        let site = inventory(&[
            ("/posts-1.xml", "/a-#/", 20),
            ("/posts-2.xml", "/b-#/", 10),
            ("/pages-1.xml", "/?page_id=#", 4),
        ]);
        assert_eq!(sizes(&site), ["/* in /posts-.xml 30", "/* in /pages-.xml 4"]);
    }

    #[test]
    fn many_folders_make_few_sections_and_lose_no_page() {
        let site = inventory(&["/#/a", "/#/b", "/#/c"].map(|path| ("/s", path, 500)));
        assert_eq!(site.sections().len(), MAX_SECTIONS + 1);
        assert!(site.page_count() == 1500 && site.pages().all(|it| site.section_of(it).is_some()));
    }

    #[test]
    fn a_partial_reading_keeps_what_was_known() {
        let (earlier, mut builder) =
            (inventory(&[("/s", "/a/#", 5), ("/s", "/#.pdf", 1)]), InventoryBuilder::default());
        builder.keep(&earlier, &"http://a.example".parse().unwrap());
        let kept = builder.build();
        assert!(sizes(&kept) == sizes(&earlier) && kept.lists("/0.pdf"));
    }
}

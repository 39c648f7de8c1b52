# shellcheck shell=bash
# Sourced after common.sh: apt for another Debian release or architecture, with its state in a folder.
# It needs no rights, changes nothing on the system, and uses the mirror that the system's apt uses.

# shellcheck disable=SC2034 # for the scripts that source this one
newest_release=trixie

# The system's package lists tell Debian's mirror from other repositories. Until the first `apt-get update`
# there are none, and the source that serves this release's codename stands in.
# shellcheck disable=SC2016 # $(REPO_URI) is apt's own syntax
debian_mirror() {
  local codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  {
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
    ! grep -qx ID=debian /etc/os-release ||
      apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $codename" 'Component: main'
  } 2>/dev/null | sed -n 1p
}

# private_apt STATE ARCH SUITE...: downloads the package lists, and sets $apt to options for apt-get and apt-cache.
private_apt() {
  local state=$1 arch=$2 mirror suite
  shift 2
  mirror=$(debian_mirror) || true
  [[ -n $mirror ]] || die "apt is not set up with a Debian mirror"
  mkdir -p "$state"/{lists/partial,cache/archives/partial}
  : >"$state/status"
  for suite; do
    echo "deb [arch=$arch signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$state/sources.list"
  apt=(-o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=-
    -o Dir::State::lists="$state/lists" -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache"
    -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o APT::Sandbox::User="$(id -un)"
    -o Acquire::Languages=none -c "${scripts:?}/private-apt.conf")
  apt-get -qq "${apt[@]}" --error-on=any update
}

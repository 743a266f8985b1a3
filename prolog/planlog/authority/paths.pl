:- module(planlog_paths, [path_faults/3]).
:- encoding(utf8).

/** <module> The paths that no release can open

Paths are canonical: relative if they are in the workspace, and absolute if they are not. Protected names are compared
without regard to letter case, since some file systems have none.
*/

:- use_module(library(lists), [member/2]).

%!  path_faults(+Paths:list, +Guard:list, -Faults:list) is det.
%
%   Paths is [Written, Read, Entered, Opened], each as [Step, Path, Step, ...]. Guard is [Home, Policies, GitFolders].
%   Faults holds Step-Fault.

path_faults([Written, Read, Entered, Opened], Guard, Faults) :-
    guarded(Guard, Guarded),
    faults(Written, write, Guarded, Faults, AfterWritten),
    faults(Read, read, Guarded, AfterWritten, AfterRead),
    faults(Entered, read, Guarded, AfterRead, AfterEntered),
    faults(Opened, open, Guarded, AfterEntered, []).

guarded([Home, Policies, GitFolders], Guarded) :-
    findall(What-Lower,
            (   (   What = home, Path = Home, string(Home)
                ;   What = policy, member(Path, Policies)
                ;   What = git, member(Path, GitFolders)
                ),
                string_lower(Path, Lower)
            ),
            Guarded).

faults([], _, _, Faults, Faults).
faults([Step, Path|Paths], Access, Guarded, Faults, Rest) :-
    (   fault(Access, Path, Guarded, Fault)
    ->  Faults = [Step-Fault|More]
    ;   Faults = More
    ),
    faults(Paths, Access, Guarded, More, Rest).

fault(Access, Path, _, outside_workspace(Path)) :-
    string_code(1, Path, 0'/),
    Access \== open.
fault(write, ".", _, protected_path(".", workspace)).
fault(write, Path, _, protected_path(Path, git)) :-
    sub_atom_icasechk(Path, _, '.git'),
    string_lower(Path, Lower),
    split_string(Lower, "/", "", Names),
    memberchk(".git", Names).
fault(Access, Path, [First|Others], protected_path(Path, What)) :-
    string_lower(Path, Lower),
    member(What-Protected, [First|Others]),
    touches(Access, What, Lower, Protected).

% The home holds the signing key, so it is closed to reading too.
touches(write, _, Path, Protected) :-
    ( within(Path, Protected) ; within(Protected, Path) ).
touches(read, home, Path, Home) :-
    within(Path, Home).
touches(open, What, Path, Protected) :-
    What \== git,
    within(Path, Protected).

within(Path, Path).
within(Path, ".") :-
    \+ string_code(1, Path, 0'/).
within(Path, Folder) :-
    string_concat(Folder, Rest, Path),
    string_code(1, Rest, 0'/).

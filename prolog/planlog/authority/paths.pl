:- module(planlog_paths, [path_faults/3, within/2]).
:- encoding(utf8).

/** <module> The paths that no release can open

Paths are canonical: relative if they are in the workspace, and absolute if they are not. Protected names are compared
without regard to letter case, since some file systems have none.
*/

:- use_module(library(lists), [member/2]).
:- autoload('../policy/paths', [glob_matcher/3, matches/2]).

%!  path_faults(+Accesses:list, +Guard:list, -Faults:list(pair)) is det.
%
%   An access is write(Step, Path), read(Step, Path), enter(Step, Path) for a command's folder, or open(Step, Path) for
%   what a command may write. Guard holds home(Path), policy(Path) and git(Path), and for a policy that hides files
%   hide(Pattern), and hidden(Path) for those that it was found to hide. Faults holds Step-Fault.

path_faults(Accesses, Guard, Faults) :-
    findall(Each, ( member(Entry, Guard), guarded(Entry, Each) ), Guarded),
    faults(Accesses, Guarded, Faults).

guarded(hide(Pattern), hide-(Exact-Caseless)) :-
    !,
    string_lower(Pattern, Lower),
    glob_matcher(tree, Pattern, Exact),
    glob_matcher(tree, Lower, Caseless).
guarded(Entry, What-Lower) :-
    Entry =.. [What, Path],
    What \== drafted,
    string_lower(Path, Lower).

faults([], _, []).
faults([Access|Accesses], Guarded, Faults) :-
    (   access(Access, How, Step, Path),
        fault(How, Path, Guarded, Fault)
    ->  Faults = [Step-Fault|More]
    ;   Faults = More
    ),
    faults(Accesses, Guarded, More).

access(write(Step, Path), write, Step, Path).
access(read(Step, Path), read, Step, Path).
access(enter(Step, Path), read, Step, Path).
access(open(Step, Path), open, Step, Path).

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
    (   What == hide
    ->  Protected = Exact-Caseless,
        Path \== ".",
        within(Path, "."),
        ( matches(Exact, Path) ; matches(Caseless, Lower) )
    ;   touches(Access, What, Lower, Protected)
    ).

% The home holds the signing key, so it is closed to reading too.
touches(write, _, Path, Protected) :-
    ( within(Path, Protected) ; within(Protected, Path) ).
touches(read, What, Path, Protected) :-
    memberchk(What, [home, hidden]),
    within(Path, Protected).
touches(open, What, Path, Protected) :-
    What \== git,
    within(Path, Protected).

%!  within(+Path:string, +Folder:string) is nondet.

within(Path, Path).
within(Path, ".") :-
    \+ string_code(1, Path, 0'/).
within(Path, Folder) :-
    string_concat(Folder, Rest, Path),
    string_code(1, Rest, 0'/).

:- module(planlog_pushes, [all_shown/3]).
:- encoding(utf8).

/** <module> A push sends only what was shown

A commit that no review listed may still be sent, if reviews have shown all that it does. A move(Path, Old, New) takes
a file from one content to another, or from one mode to another; the content of no file is "absent".
*/

:- use_module(library(apply), [maplist/2]).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module(library(ugraphs), [reachable/3, vertices_edges_to_ugraph/3]).

%!  all_shown(+Sent:list, +Shown:list, +Deleted:list(string)) is semidet.
%
%   Sent and Shown are moves. Deleted are the files and folders that reviewed steps have deleted.

all_shown(Sent, Shown, Deleted) :-
    findall(Path-Fact,
            (   member(move(Path, A, B), Shown), member(Fact, [A-B, B-A])
            ;   member(Path, Deleted), Fact = deleted
            ),
            Pairs),
    sort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    list_to_assoc(Groups, Facts),
    maplist(shown(Facts), Sent).

% Shown moves must lead all the way, or somebody's uncommitted change between two of them would slip through.
shown(Facts, move(Path, Old, New)) :-
    (   leads(Facts, Path, Old, New)
    ->  true
    ;   once(( at_or_under(Path, Top), fact(Facts, Top, deleted) )),
        leads(Facts, Path, "absent", New)
    ).

leads(Facts, Path, Old, New) :-
    findall(A-B, fact(Facts, Path, A-B), Edges),
    vertices_edges_to_ugraph([Old], Edges, Graph),
    reachable(Old, Graph, Reached),
    memberchk(New, Reached).

fact(Facts, Path, Fact) :-
    get_assoc(Path, Facts, Found),
    member(Fact, Found).

at_or_under(Path, Path).
at_or_under(Path, Top) :-
    sub_string(Path, Before, _, _, "/"),
    sub_string(Path, 0, Before, _, Top).
